// SPDX-License-Identifier: MIT

package profile

/*
#include <stdlib.h>
#include <pmuuser/profile.h>
*/
import "C"

import (
	"unsafe"

	"pmuuser/internal/ctext"
	"pmuuser/internal/status"
)

// A Kind says what makes a sample, and so what its weight is.
type Kind uint32

const (
	// Event is so many of an event, and weighs their number.
	Event Kind = C.PMUUSER_PROFILE_EVENT
	// OffCPU is a time switched out. It and the rest weigh nanoseconds.
	OffCPU Kind = C.PMUUSER_PROFILE_OFF_CPU
	// Syscalls is a syscall.
	Syscalls Kind = C.PMUUSER_PROFILE_SYSCALLS
	// Calls is a call of Options.Function.
	Calls Kind = C.PMUUSER_PROFILE_CALLS
	// Wall is a tick of the running time, or a time switched out.
	Wall Kind = C.PMUUSER_PROFILE_WALL
)

// Stacks says how a stack is found.
type Stacks uint32

// The ways to find one. With None, a stack is the sampled instruction alone.
const (
	FramePointer Stacks = C.PMUUSER_STACKS_FRAME_POINTER
	DWARF        Stacks = C.PMUUSER_STACKS_DWARF
	None         Stacks = C.PMUUSER_STACKS_NONE
)

// A Flag changes how a profile is taken. Join several with |.
type Flag uint32

const (
	// Disabled samples nothing until Resume.
	Disabled Flag = C.PMUUSER_PROFILE_DISABLED
	// FromExec samples nothing until the target's next execve.
	FromExec Flag = C.PMUUSER_PROFILE_FROM_EXEC
	// Branches takes the last branches with each sample, on a core that records them.
	Branches Flag = C.PMUUSER_PROFILE_BRANCHES
	// ReplaceReturn times even a function whose returns cannot all be found. An exception that
	// passes through it then ends the program. It is refused for a function in Go.
	ReplaceReturn Flag = C.PMUUSER_PROFILE_REPLACE_RETURN
	// Once promises never to Resume, which makes the target's new threads cheaper.
	Once Flag = C.PMUUSER_PROFILE_ONCE
	// Waiting includes the threads that are asleep already, for OffCPU and Wall.
	Waiting Flag = C.PMUUSER_PROFILE_WAITING
	// NameLater leaves the kernel's names, which are slow to read, to Record.
	NameLater Flag = C.PMUUSER_PROFILE_NAME_LATER
	// Inlined has Record add the functions that were inlined to the stacks.
	Inlined Flag = C.PMUUSER_PROFILE_INLINED
	// AskJVM asks each JVM that is sampled for its names.
	AskJVM Flag = C.PMUUSER_PROFILE_ASK_JVM
)

// Options says what to sample. The zero value is this process's cycles, 999 times a second.
type Options struct {
	Kind      Kind
	Event     string // a list of events, or one tracepoint such as "sched:sched_switch"
	Period    uint64 // events to a sample, or
	Frequency uint64 // samples to a second

	PID     int    // a process and all that it starts, or
	TID     int    // one thread, or
	Cgroup  string // a cgroup, or several with commas between, or
	AllCPUs bool   // whatever runs on the machine
	CPUs    string // only on a list such as "0-3,6"; by itself, whatever runs there
	Others  []int  // more processes beside PID, or more threads beside TID

	Stacks      Stacks
	SourceLines bool // give each frame its file and line
	Flags       Flag

	Function     string // for Calls, a list of names, which may have wildcards
	Object       string // the program or library that has them
	Syscalls     string // for Syscalls, a list such as "openat,read*"
	BranchFilter string // take the last branches of some kinds, such as "any_call,u"
	PerfData     string // a file in which to write all that is read, for perf report and Open
	RingBytes    uint32 // the size of each CPU's ring
	StackBytes   uint32 // for DWARF, how much of the stack a sample copies
}

func (o *Options) target() (C.uint32_t, error) {
	id, whole := o.PID|o.TID, o.AllCPUs || o.Cgroup != ""
	switch {
	case o.PID != 0 && o.TID != 0, whole && id != 0:
		return 0, status.Invalid("give one of PID, TID, Cgroup and AllCPUs")
	case len(o.Others) > 0 && id == 0:
		return 0, status.Invalid("give a PID or a TID, to say what the Others are")
	case o.TID != 0:
		return C.PMUUSER_TARGET_THREAD, nil
	case id == 0 && (whole || o.CPUs != ""):
		return C.PMUUSER_TARGET_CPUS, nil
	}
	return C.PMUUSER_TARGET_PROCESS, nil
}

// Start samples from now.
func Start(o Options) (*Profile, error) {
	target, err := o.target()
	if err != nil {
		return nil, err
	}
	var texts ctext.Texts
	defer texts.Free()
	text := func(text string) *C.char { return (*C.char)(texts.OrNil(text)) }
	options := C.struct_pmuuser_profile_options{
		size:          C.sizeof_struct_pmuuser_profile_options,
		flags:         C.uint32_t(o.Flags),
		kind:          C.uint32_t(o.Kind),
		target:        target,
		stacks:        C.uint32_t(o.Stacks),
		event:         text(o.Event),
		period:        C.uint64_t(o.Period),
		frequency:     C.uint64_t(o.Frequency),
		cpus:          text(o.CPUs),
		cgroup:        text(o.Cgroup),
		function:      text(o.Function),
		object:        text(o.Object),
		perf_data:     text(o.PerfData),
		ring_bytes:    C.uint32_t(o.RingBytes),
		stack_bytes:   C.uint32_t(o.StackBytes),
		syscalls:      text(o.Syscalls),
		branch_filter: text(o.BranchFilter),
	}
	if texts.Err != nil {
		return nil, texts.Err
	}

	ids := append([]int{o.PID | o.TID}, o.Others...)
	list := (*C.int32_t)(C.malloc(C.size_t(len(ids)) * C.sizeof_int32_t))
	defer C.free(unsafe.Pointer(list))
	for i, id := range ids {
		if err := status.CheckID(id); err != nil {
			return nil, err
		}
		unsafe.Slice(list, len(ids))[i] = C.int32_t(id)
	}
	if len(ids) == 1 {
		options.pid = *list
	} else {
		options.pids, options.nr_pids = list, C.uint64_t(len(ids))
	}

	var raw *C.struct_pmuuser_profile
	if _, err := call(func() C.int { return C.pmuuser_profile_open(&raw, &options) }); err != nil {
		return nil, err
	}
	return &Profile{raw: raw, sourceLines: o.SourceLines}, nil
}

// Open takes the samples from a perf.data. Only SourceLines, NameLater and Inlined apply.
func Open(path string, o Options) (*Profile, error) {
	var texts ctext.Texts
	defer texts.Free()
	text, flags := (*C.char)(texts.Copy(path)), C.uint32_t(o.Flags&(NameLater|Inlined))
	if texts.Err != nil {
		return nil, texts.Err
	}
	var raw *C.struct_pmuuser_profile
	if _, err := call(func() C.int { return C.pmuuser_profile_open_file(&raw, text, flags) }); err != nil {
		return nil, err
	}
	return &Profile{raw: raw, sourceLines: o.SourceLines, isFile: true}, nil
}
