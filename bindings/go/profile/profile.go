// SPDX-License-Identifier: MIT

// Package profile takes samples with stacks and symbols, over libpmuuser-profile.
package profile

/*
#cgo pkg-config: libpmuuser-profile
#include <pmuuser/profile.h>
*/
import "C"

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"pmuuser/internal/status"
)

// How long a wait may leave its context unheeded.
const waitMilliseconds = 50

// ErrClosed comes of any use after Close. It wraps os.ErrClosed.
var ErrClosed = fmt.Errorf("the profile is closed: %w", os.ErrClosed)

// A Profile may be used by any goroutine. Samples are lost unless they are read in time.
type Profile struct {
	// The locks are taken in this order.
	frames  sync.RWMutex // held for writing to forget
	life    sync.RWMutex // held for writing to close
	reading sync.Mutex

	raw         *C.struct_pmuuser_profile
	stacks      map[C.uint32_t][]Frame
	sourceLines bool
	isFile      bool
}

func call(f func() C.int) (int, error) {
	return status.Call(func() int { return int(f()) }, func() string { return C.GoString(C.pmuuser_profile_error()) })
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

// Resume starts a profile that is stopped, or that began Disabled.
func (p *Profile) Resume() error {
	_, err := p.call(func() C.int { return C.pmuuser_profile_enable(p.raw) })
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

// next has take deal with the sample's stack, while nobody else can read.
func (p *Profile) next(ctx context.Context, take func(*Sample, *C.struct_pmuuser_stack)) (sample Sample, err error) {
	for ctx.Err() == nil {
		more, err := p.read(func() C.int {
			var raw *C.struct_pmuuser_sample
			if ret := C.pmuuser_profile_next(p.raw, &raw); ret <= 0 {
				return ret
			}
			sample = p.convert(raw)
			if ret := p.readFields(&sample); ret < 0 {
				return ret
			}
			take(&sample, raw.stack)
			return 1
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

// Next waits for a sample. It gives io.EOF once the target has ended or the
// profile is stopped, and every sample has been read.
func (p *Profile) Next(ctx context.Context) (Sample, error) {
	return p.next(ctx, func(sample *Sample, stack *C.struct_pmuuser_stack) { sample.Stack = p.stack(stack) })
}

// Record gathers samples until the target ends or the profile is stopped. When ctx is done,
// it stops the profile itself, and that is no error.
//
// The slow work of naming waits until the end, so that no sample is lost to it:
// source lines, inlined functions, and the names that a JIT gives late.
func (p *Profile) Record(ctx context.Context) ([]Sample, error) {
	p.frames.RLock()
	defer p.frames.RUnlock()
	var samples []Sample
	var stacks []*C.struct_pmuuser_stack
	keep := func(sample *Sample, stack *C.struct_pmuuser_stack) {
		samples, stacks = append(samples, *sample), append(stacks, stack)
	}
	for {
		_, err := p.next(ctx, keep)
		if err == io.EOF {
			break
		}
		// A file has an end of its own, and a part of it must not pass for the whole.
		if err != nil && err == ctx.Err() && !p.isFile {
			ctx, err = context.Background(), p.Stop()
		}
		if err != nil {
			return nil, err
		}
	}

	_, err := p.read(func() C.int {
		ret := C.pmuuser_profile_name(p.raw)
		p.stacks = nil
		for i := 0; ret >= 0 && i < len(samples); i++ {
			samples[i].Stack = p.stack(stacks[i])
		}
		return ret
	})
	if err != nil {
		return nil, err
	}
	return samples, nil
}

// Forget frees the stacks that the profile remembers, so that one which runs for days does
// not grow. It waits for any Record to end.
func (p *Profile) Forget() error {
	p.frames.Lock()
	defer p.frames.Unlock()
	_, err := p.read(func() C.int {
		p.stacks = nil
		return C.pmuuser_profile_forget(p.raw)
	})
	return err
}

// CoreTypes names the core types that the samples are from. A file may have another machine's.
func (p *Profile) CoreTypes() (names []string, err error) {
	_, err = p.read(func() C.int {
		for {
			name := C.pmuuser_profile_core_type_name(p.raw, C.uint(len(names)))
			if name == nil {
				return 0
			}
			names = append(names, C.GoString(name))
		}
	})
	return names, err
}

// A Status tells how a profile has gone so far.
type Status struct {
	Event         string        // what is sampled, or the first of several events
	Samples       uint64        // how many have been read
	Lost          uint64        // how many found a ring full
	LostOther     uint64        // how many records of mappings and threads did
	LostTogether  bool          // Lost may include what belongs in LostOther
	Throttled     uint64        // times that the kernel paused the sampling because it was too fast
	Missed        time.Duration // how long the target ran unsampled, because other events had the counters
	MissedReturns int           // returns of the kernel's functions that it had no room to report
	UsesModule    bool
}

// Status is filled in even if there is an error, such as that a CPU has been offline.
func (p *Profile) Status() (Status, error) {
	var raw C.struct_pmuuser_profile_status
	var event string
	_, err := p.read(func() C.int {
		ret := C.pmuuser_profile_read_status(p.raw, &raw)
		event = C.GoString(raw.event)
		return ret
	})
	return Status{
		Event:         event,
		Samples:       uint64(raw.samples),
		Lost:          uint64(raw.lost),
		LostOther:     uint64(raw.lost_other),
		LostTogether:  raw.lost_together != 0,
		Throttled:     uint64(raw.throttled),
		Missed:        time.Duration(raw.missed_ns),
		MissedReturns: int(raw.missed_returns),
		UsesModule:    raw.with_module != 0,
	}, err
}

// Lost is that of Status.
func (p *Profile) Lost() (uint64, error) {
	figures, err := p.Status()
	return figures.Lost, err
}

// Missed is that of Status.
func (p *Profile) Missed() (time.Duration, error) {
	figures, err := p.Status()
	return figures.Missed, err
}
