// SPDX-License-Identifier: MIT

package pmuuser

/*
#include <stdlib.h>
#include <pmuuser.h>

void pmuuserZoneProbe(void);

static uintptr_t enter_zone(_GoString_ name, _Bool probing)
{
	const char *text = _GoStringPtr(name) ? _GoStringPtr(name) : "";

	return (uintptr_t)pmuuser_zone_hooks.begin_text(probing ? NULL : text, _GoStringLen(name),
							pmuuserZoneProbe);
}

static void leave_zone(uintptr_t token)
{
	pmuuser_zone_hooks.leave.call(pmuuser_zone_hooks.leave.thread, (void *)token);
}
*/
import "C"

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"pmuuser/internal/status"
)

// Zone calls f inside the zone with this name. While zones are on, the goroutine has its
// thread to itself meanwhile, so it gets no other's counts. Nor do those that f starts add to it.
func Zone(name string, f func()) {
	if atomic.LoadUintptr((*uintptr)(unsafe.Pointer(&C.pmuuser_zone_hooks.begin_text))) == 0 {
		f()
		return
	}
	inZone(name, false, f)
}

//go:noinline
func inZone(name string, probing bool, f func()) {
	runtime.LockOSThread()
	defer leaveZone(C.enter_zone(name, C._Bool(probing)))
	f()
}

func leaveZone(token C.uintptr_t) {
	C.leave_zone(token)
	runtime.UnlockOSThread()
}

// StartZones turns zones on, unless they are. Either list may be empty.
func StartZones(events, metrics string) error {
	if err := status.CheckText(metrics); err != nil {
		return err
	}
	wanted := C.CString(metrics)
	defer C.free(unsafe.Pointer(wanted))
	_, err := callWith(events, func(list *C.char) C.int { return C.pmuuser_zones_start(list, wanted, 0) })
	return err
}

// FinishZones prints the tree that a C program would at exit, if one is due. Defer it in main.
func FinishZones() {
	C.pmuuser_zones_finish()
}
