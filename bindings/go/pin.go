// SPDX-License-Identifier: MIT

package pmuuser

/*
#include <pmuuser.h>

// Go has no variables that belong to a thread.
static _Bool swap_pinned(_Bool now)
{
	static __thread _Bool pinned;
	_Bool before = pinned;

	pinned = now;
	return before;
}
*/
import "C"

import (
	"runtime"

	"pmuuser/internal/status"
)

// PinCPU binds the calling goroutine to one CPU, and locks it to its thread until Unpin.
// The goroutines that it starts are not bound.
func PinCPU(cpu int) error {
	if err := status.CheckNumber("a CPU", cpu); err != nil {
		return err
	}
	return pin(func() C.int { return C.pmuuser_pin_cpu(C.uint(cpu)) })
}

// PinCoreType is the same for the CPUs of one of CoreTypes.
func PinCoreType(coreType int) error {
	if err := status.CheckNumber("a core type", coreType); err != nil {
		return err
	}
	return pin(func() C.int { return C.pmuuser_pin_core_type(C.uint(coreType)) })
}

// A pinned goroutine holds one lock on its thread, however often it has moved.
func pin(move func() C.int) error {
	runtime.LockOSThread()
	_, err := call(move)
	if err != nil || C.swap_pinned(true) {
		runtime.UnlockOSThread()
	}
	return err
}

// Unpin gives the calling goroutine's thread back the CPUs that it had before it was pinned.
func Unpin() error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_, err := call(func() C.int { return C.pmuuser_unpin() })
	if err == nil && C.swap_pinned(false) {
		runtime.UnlockOSThread()
	}
	return err
}
