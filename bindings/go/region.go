// SPDX-License-Identifier: MIT

package pmuuser

/*
#include <pmuuser.h>

int pmuuserRegionProbe(struct pmuuser_region *region);

static int open_region(struct pmuuser_region **region, const struct pmuuser *set)
{
	return pmuuser_region_open_with(region, set, pmuuserRegionProbe);
}
*/
import "C"

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"pmuuser/internal/status"
)

// A Region counts stretches of code with every event of its set, less what an empty one costs.
// It is for the goroutine that opened the set. To nest stretches, use a region for each.
type Region struct {
	raw  *C.struct_pmuuser_region
	set  *Set
	busy atomic.Bool
}

// An Interval is what one Measure found.
type Interval struct {
	Counts     map[string]uint64 // never below zero
	Overhead   map[string]uint64 // what was taken off them
	Preempted  bool              // the thread was switched out, or slept
	Migrated   bool              // it changed CPU
	Switches   uint64
	Migrations uint64
	CPU        int // where the interval ended
	CoreType   int // an index of CoreTypes
}

// Region makes a region, and learns what an empty interval of it costs. It needs no closing.
func (s *Set) Region() (*Region, error) {
	var raw *C.struct_pmuuser_region
	if err := s.call(func() C.int { return C.open_region(&raw, s.raw) }); err != nil {
		return nil, err
	}
	region := &Region{raw: raw, set: s}
	runtime.SetFinalizer(region, func(r *Region) { C.pmuuser_region_close(r.raw) })
	return region, nil
}

// around returns as pmuuser_end() does, unless the set is closed. It holds no lock during
// work, which is free to close the set. The calibration takes this way too, and so costs the same.
//
//go:noinline
func around(region *C.struct_pmuuser_region, lock *sync.RWMutex, set **C.struct_pmuuser, work func()) (ret C.int, open bool) {
	lock.RLock()
	if *set == nil {
		lock.RUnlock()
		return 0, false
	}
	C.pmuuser_begin(region)
	lock.RUnlock()
	work()
	lock.RLock()
	if open = *set != nil; open {
		ret = C.pmuuser_end(region)
	}
	lock.RUnlock()
	return ret, open
}

// probe has a lock of its own, since its caller holds the set's.
func probe(region *C.struct_pmuuser_region) C.int {
	var lock sync.RWMutex
	ret, _ := around(region, &lock, &neverClosed, func() {})
	return ret
}

var neverClosed = new(C.struct_pmuuser)

// Measure calls work, and tells what it cost. The goroutines that work starts are not counted.
func (r *Region) Measure(work func()) (Interval, error) {
	if r.busy.Swap(true) {
		return Interval{}, status.Invalid("the region is measuring already; use a region for each interval")
	}
	defer r.busy.Store(false)

	open := true
	disturbance, err := call(func() (ret C.int) {
		ret, open = around(r.raw, &r.set.mutex, &r.set.raw, work)
		return ret
	})
	if !open {
		return Interval{}, ErrClosed
	}
	if err != nil {
		return Interval{}, err
	}
	named := func(counts *[C.PMUUSER_MAX_EVENTS]C.uint64_t) map[string]uint64 {
		return byName(r.set, unsafe.Slice((*uint64)(&counts[0]), len(counts)))
	}
	return Interval{
		Counts:     named(&r.raw.counts),
		Overhead:   named(&r.raw.overhead),
		Preempted:  disturbance&C.PMUUSER_PREEMPTED != 0,
		Migrated:   disturbance&C.PMUUSER_MIGRATED != 0,
		Switches:   uint64(r.raw.switches),
		Migrations: uint64(r.raw.migrations),
		CPU:        int(r.raw.cpu),
		CoreType:   int(r.raw.core_type),
	}, nil
}
