// SPDX-License-Identifier: MIT

// Package profile takes samples with stacks and symbols, over libpmuuser-profile.
package profile

/*
#cgo pkg-config: libpmuuser-profile
#include <stdlib.h>
#include <pmuuser/profile.h>
*/
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
	"unsafe"

	"pmuuser/internal/status"
)

// How long a wait may leave its context unheeded.
const waitMilliseconds = 50

// ErrClosed comes of any use after Close. It wraps os.ErrClosed.
var ErrClosed = fmt.Errorf("the profile is closed: %w", os.ErrClosed)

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
)

// Stacks says how a stack is found.
type Stacks uint32

// The ways to find one. With None, a stack is the sampled instruction alone.
const (
	FramePointer Stacks = C.PMUUSER_STACKS_FRAME_POINTER
	DWARF        Stacks = C.PMUUSER_STACKS_DWARF
	None         Stacks = C.PMUUSER_STACKS_NONE
)

// Options says what to sample. The zero value is this process's cycles, 999 times a second.
type Options struct {
	Kind      Kind
	Event     string
	Period    uint64 // events to a sample, or
	Frequency uint64 // samples to a second
	PID       int    // a process and all that it starts, or
	TID       int    // one thread, or
	CPUs      string // whatever runs on a list such as "0-3,6"
	Stacks    Stacks
	Function  string // for Calls
	Object    string // the program or library that has it
}

// A Frame is a place in the code. Its Function is empty if no symbol covers it.
type Frame struct {
	Function string
	Object   string
	Address  uint64
}

// A Sample stands for its Weight. Add those up, rather than count samples.
type Sample struct {
	Stack    []Frame       // the innermost first; shared with other samples
	Time     time.Duration // by CLOCK_MONOTONIC
	Weight   uint64
	PID, TID int
	CPU      int
	CoreType int // an index of pmuuser.CoreTypes
	Comm     string
	Name     string // of the event, syscall or function
}

// A Profile may be used by any goroutine.
type Profile struct {
	life    sync.RWMutex // held for writing to close
	reading sync.Mutex   // inside life
	raw     *C.struct_pmuuser_profile
	stacks  map[C.uint32_t][]Frame
}

func call(f func() C.int) (int, error) {
	return status.Call(func() int { return int(f()) }, func() string { return C.GoString(C.pmuuser_profile_error()) })
}

// Start samples from now.
func Start(o Options) (*Profile, error) {
	options := C.struct_pmuuser_profile_options{
		size:      C.sizeof_struct_pmuuser_profile_options,
		kind:      C.uint32_t(o.Kind),
		stacks:    C.uint32_t(o.Stacks),
		period:    C.uint64_t(o.Period),
		frequency: C.uint64_t(o.Frequency),
		pid:       C.int32_t(o.PID | o.TID),
	}
	switch {
	case o.PID != 0 && o.TID != 0, o.CPUs != "" && o.PID|o.TID != 0:
		return nil, errors.New("give one of PID, TID and CPUs")
	case o.TID != 0:
		options.target = C.PMUUSER_TARGET_THREAD
	case o.CPUs != "":
		options.target = C.PMUUSER_TARGET_CPUS
	}
	if err := status.CheckID(o.PID | o.TID); err != nil {
		return nil, err
	}
	for field, text := range map[**C.char]string{
		&options.event: o.Event, &options.cpus: o.CPUs, &options.function: o.Function, &options.object: o.Object,
	} {
		if err := status.CheckText(text); err != nil {
			return nil, err
		}
		if text != "" {
			*field = C.CString(text)
			defer C.free(unsafe.Pointer(*field))
		}
	}

	var raw *C.struct_pmuuser_profile
	if _, err := call(func() C.int { return C.pmuuser_profile_open(&raw, &options) }); err != nil {
		return nil, err
	}
	return &Profile{raw: raw, stacks: map[C.uint32_t][]Frame{}}, nil
}

// call runs f while the profile cannot be closed.
func (p *Profile) call(f func() C.int) (int, error) {
	p.life.RLock()
	defer p.life.RUnlock()
	if p.raw == nil {
		return 0, ErrClosed
	}
	return call(f)
}

// read is the same, for one goroutine at a time.
func (p *Profile) read(f func() C.int) (int, error) {
	return p.call(func() C.int {
		p.reading.Lock()
		defer p.reading.Unlock()
		return f()
	})
}

// Stop ends the sampling. Next then gives what is left.
func (p *Profile) Stop() error {
	_, err := p.call(func() C.int { return C.pmuuser_profile_disable(p.raw) })
	return err
}

// Close frees the profile, and drops what has not been read.
func (p *Profile) Close() error {
	p.life.Lock()
	defer p.life.Unlock()
	if p.raw == nil {
		return ErrClosed
	}
	C.pmuuser_profile_close(p.raw)
	p.raw = nil
	return nil
}

// Next waits for a sample. It gives io.EOF once the target has ended or the
// profile is stopped, and every sample has been read.
func (p *Profile) Next(ctx context.Context) (sample Sample, err error) {
	for ctx.Err() == nil {
		more, err := p.read(func() C.int {
			var raw *C.struct_pmuuser_sample
			ret := C.pmuuser_profile_next(p.raw, &raw)
			if ret > 0 {
				sample = p.convert(raw)
			}
			return ret
		})
		if more > 0 || err != nil {
			return sample, err
		}
		more, err = p.read(func() C.int { return C.pmuuser_profile_wait(p.raw, waitMilliseconds) })
		if err != nil {
			return sample, err
		}
		if more == 0 {
			return sample, io.EOF
		}
	}
	return sample, ctx.Err()
}

// Lost tells how many samples have found a ring full.
func (p *Profile) Lost() (uint64, error) {
	var figures C.struct_pmuuser_profile_status
	_, err := p.read(func() C.int { return C.pmuuser_profile_read_status(p.raw, &figures) })
	return uint64(figures.lost), err
}

// Missed tells how long the target has run unsampled, because other events had the counters.
func (p *Profile) Missed() (time.Duration, error) {
	var figures C.struct_pmuuser_profile_status
	_, err := p.read(func() C.int { return C.pmuuser_profile_read_status(p.raw, &figures) })
	return time.Duration(figures.missed_ns), err
}

func (p *Profile) convert(raw *C.struct_pmuuser_sample) Sample {
	stack, known := p.stacks[raw.stack.id]
	if !known {
		for _, frame := range unsafe.Slice(raw.stack.frames, raw.stack.depth) {
			stack = append(stack, Frame{C.GoString(frame.function), C.GoString(frame.object), uint64(frame.address)})
		}
		p.stacks[raw.stack.id] = stack
	}
	return Sample{
		Stack:    stack,
		Time:     time.Duration(raw.time),
		Weight:   uint64(raw.weight),
		PID:      int(raw.pid),
		TID:      int(raw.tid),
		CPU:      int(raw.cpu),
		CoreType: int(raw.core_type),
		Comm:     C.GoString(raw.comm),
		Name:     C.GoString(raw.name),
	}
}
