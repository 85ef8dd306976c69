// SPDX-License-Identifier: MIT

package pmuuser

// #include <pmuuser.h>
import "C"

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"sync"
	"syscall"
	"unsafe"

	"pmuuser/internal/ctext"
	"pmuuser/internal/leaf"
	"pmuuser/internal/status"
)

// A Flag changes how a set is opened. A kind of set that has no use for one refuses it.
type Flag uint32

const (
	// Disabled counts nothing until Enable.
	Disabled Flag = C.PMUUSER_DISABLED
	// NeedModule fails rather than fall back on stock perf.
	NeedModule Flag = C.PMUUSER_NEED_MODULE
	// NeedDirect fails unless every hardware event can be read with no syscall.
	NeedDirect Flag = C.PMUUSER_NEED_DIRECT
	// SyscallReads reads through the kernel, and leaves the thread no access to the PMU.
	SyscallReads Flag = C.PMUUSER_SYSCALL_READS
	// FromExec has an attached set count nothing until its target's next execve.
	FromExec Flag = C.PMUUSER_FROM_EXEC
	// Inherit has Attach count the threads and children that the thread starts from now on.
	Inherit Flag = C.PMUUSER_INHERIT
	// GiveWay has an attached set hold no counter that another set needs. See Coverage.
	GiveWay Flag = C.PMUUSER_GIVE_WAY
	// Estimate lets perf multiplex a set of CPUs, and scales its counts. See Coverage.
	Estimate Flag = C.PMUUSER_ESTIMATE
)

// ErrClosed comes of any use after Close. It wraps os.ErrClosed.
var ErrClosed = fmt.Errorf("the set is closed: %w", os.ErrClosed)

// A Set is a list of events that are counted together. Any goroutine may use it.
type Set struct {
	mutex    sync.RWMutex // held for writing to close, and to reset a set of CPUs
	raw      *C.struct_pmuuser
	owner    int // the thread that Open locked, or 0
	ofCPUs   bool
	names    []string
	counters []Counter
	all      leaf.All
	leftover *leftover
}

// A leftover closes a Set that was dropped. The Set is in a cycle, so can have no finalizer.
type leftover struct {
	raw *C.struct_pmuuser
}

// A Counter is one event of a Set.
type Counter struct {
	reader *leaf.Reader // shared by copies, which must all see a Close
}

// Read gives the count. With the module, the goroutine that opened the set pays
// no syscall and no call through cgo.
func (c *Counter) Read() (uint64, error) {
	return leaf.Read(c.reader)
}

func combine(flags []Flag) (all C.uint) {
	for _, flag := range flags {
		all |= C.uint(flag)
	}
	return all
}

// Open counts the calling goroutine from now, and locks it to its thread until Close.
// The events are a list such as "cycles,instructions".
func Open(events string, flags ...Flag) (*Set, error) {
	runtime.LockOSThread()
	set, err := open(events, func(raw **C.struct_pmuuser, list *C.char) C.int {
		return C.pmuuser_open(raw, list, combine(flags))
	})
	if err != nil {
		runtime.UnlockOSThread()
		return nil, err
	}
	set.owner = syscall.Gettid()
	for i := range set.counters {
		// Its tagged argument is no pointer for Go to look at.
		var found [2]uintptr
		if C.pmuuser_leaf_reader(set.raw, C.uint(i), (*C.struct_pmuuser_reader)(unsafe.Pointer(&found))) == 0 {
			reader := set.counters[i].reader
			reader.Owner, reader.Call, reader.Arg = leaf.Thread(), found[0], found[1]
			set.all.Steps = append(set.all.Steps, leaf.Step{Call: found[0], Arg: found[1]})
		}
	}
	if len(set.all.Steps) == len(set.counters) {
		set.all.Steps = append(set.all.Steps, leaf.Step{})
		set.all.Owner = leaf.Thread()
	}
	return set, nil
}

// Attach counts one thread, of any process.
func Attach(events string, tid int, flags ...Flag) (*Set, error) {
	if err := status.CheckID(tid); err != nil {
		return nil, err
	}
	return open(events, func(raw **C.struct_pmuuser, list *C.char) C.int {
		return C.pmuuser_attach(raw, list, C.pid_t(tid), combine(flags))
	})
}

// AttachProcess counts a process's threads, and all that they start from now on.
// With os.Getpid(), that is every goroutine.
func AttachProcess(events string, pid int, flags ...Flag) (*Set, error) {
	if err := status.CheckID(pid); err != nil {
		return nil, err
	}
	return open(events, func(raw **C.struct_pmuuser, list *C.char) C.int {
		return C.pmuuser_attach_process(raw, list, C.pid_t(pid), combine(flags))
	})
}

// AttachCPUs counts whatever runs on a list of CPUs such as "0-3,6", or on all if that is
// empty. The events may be those of an uncore PMU too.
func AttachCPUs(events, cpus string, flags ...Flag) (*Set, error) {
	return attachCPUs(events, cpus, "", flags)
}

// AttachCgroup counts a cgroup and those under it, on a list of CPUs as for AttachCPUs.
// Give the cgroup's directory, or its name under the mount.
func AttachCgroup(events, cgroup, cpus string, flags ...Flag) (*Set, error) {
	if cgroup == "" {
		return nil, status.Invalid("the cgroup's name is empty")
	}
	return attachCPUs(events, cpus, cgroup, flags)
}

func attachCPUs(events, cpus, cgroup string, flags []Flag) (*Set, error) {
	var texts ctext.Texts
	defer texts.Free()
	where, whose := (*C.char)(texts.OrNil(cpus)), (*C.char)(texts.OrNil(cgroup))
	if texts.Err != nil {
		return nil, texts.Err
	}
	set, err := open(events, func(raw **C.struct_pmuuser, list *C.char) C.int {
		return C.pmuuser_attach_cpus(raw, list, where, whose, combine(flags))
	})
	if err == nil {
		set.ofCPUs = true
	}
	return set, err
}

func open(events string, start func(**C.struct_pmuuser, *C.char) C.int) (*Set, error) {
	var raw *C.struct_pmuuser
	if _, err := callWith(events, func(list *C.char) C.int { return start(&raw, list) }); err != nil {
		return nil, err
	}
	set := &Set{raw: raw, counters: make([]Counter, C.pmuuser_size(raw)), leftover: &leftover{raw}}
	set.all.Retry = set.readThroughC
	runtime.SetFinalizer(set.leftover, func(l *leftover) { C.pmuuser_close(l.raw) })
	for i := range set.counters {
		index := i
		set.names = append(set.names, C.GoString(C.pmuuser_name(raw, C.uint(i))))
		set.counters[i].reader = &leaf.Reader{Retry: func() (uint64, error) {
			var counts [C.PMUUSER_MAX_EVENTS]uint64
			err := set.readThroughC(counts[:])
			return counts[index], err
		}}
	}
	return set, nil
}

// Close gives the counters back. The goroutine that opened the set should call it:
// any other pays for a garbage collection, and leaves the first locked to its thread.
func (s *Set) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.raw == nil {
		return ErrClosed
	}
	for i := range s.counters {
		s.counters[i].reader.Owner = 0
	}
	s.all.Owner = 0
	if s.owner == syscall.Gettid() {
		defer runtime.UnlockOSThread()
	} else if s.owner != 0 {
		// This stops each goroutine in turn, which it cannot do in the middle of a read.
		runtime.GC()
	}
	runtime.SetFinalizer(s.leftover, nil)
	C.pmuuser_close(s.raw)
	s.raw = nil
	return nil
}

// use runs f while the set cannot be closed.
func (s *Set) use(f func() error) error {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	if s.raw == nil {
		return ErrClosed
	}
	return f()
}

func (s *Set) call(f func() C.int) error {
	return s.use(func() error {
		_, err := call(f)
		return err
	})
}

// Names lists the events, in the order given.
func (s *Set) Names() []string {
	return append([]string(nil), s.names...)
}

func (s *Set) index(event string) (int, error) {
	return callWith(event, func(name *C.char) C.int { return C.pmuuser_index(s.raw, name) })
}

// Counter finds an event, however it is spelled.
func (s *Set) Counter(event string) (counter *Counter, err error) {
	err = s.use(func() error {
		index, err := s.index(event)
		if err == nil {
			counter = &s.counters[index]
		}
		return err
	})
	return counter, err
}

// ReadAll reads every event, in the order of the list, into the start of counts. With the
// module, the goroutine that opened the set pays no call through cgo if each event is direct.
func (s *Set) ReadAll(counts []uint64) error {
	return leaf.ReadAll(&s.all, counts)
}

// It has an array of its own, since one that C is given must be on the heap.
func (s *Set) readThroughC(counts []uint64) error {
	if len(counts) < len(s.names) {
		return status.Invalid("the set has %d events, and the slice has room for %d", len(s.names), len(counts))
	}
	values := make([]uint64, len(s.names))
	err := s.call(func() C.int { return C.pmuuser_read_all(s.raw, (*C.uint64_t)(&values[0])) })
	if err == nil {
		copy(counts, values)
	}
	return err
}

// Counts reads every event, by name.
func (s *Set) Counts() (map[string]uint64, error) {
	var values [C.PMUUSER_MAX_EVENTS]uint64
	if err := s.ReadAll(values[:]); err != nil {
		return nil, err
	}
	return byName(s, values[:]), nil
}

func byName[T any](s *Set, values []T) map[string]T {
	named := make(map[string]T, len(s.names))
	for i, name := range s.names {
		named[name] = values[i]
	}
	return named
}

// Publish leaves the current counts for Snapshot. Only the goroutine that opened the set may.
func (s *Set) Publish() error {
	return s.call(func() C.int { return C.pmuuser_publish(s.raw) })
}

// Snapshot gives any goroutine the counts without interrupting their owner. They are those
// of its last Publish or, with the module, of its last context switch if that is later.
func (s *Set) Snapshot() (map[string]uint64, error) {
	values := make([]uint64, len(s.names))
	if err := s.call(func() C.int { return C.pmuuser_snapshot(s.raw, (*C.uint64_t)(&values[0])) }); err != nil {
		return nil, err
	}
	return byName(s, values), nil
}

// Coverage is the share of its time for which each event has had a counter.
// An exact count has 1, and only Estimate and GiveWay allow less.
func (s *Set) Coverage() (map[string]float64, error) {
	counts, shares := make([]C.uint64_t, len(s.names)), make([]float64, len(s.names))
	rows := make([][C.PMUUSER_MAX_CORE_TYPES]C.uint64_t, len(s.names))
	err := s.call(func() C.int {
		return C.pmuuser_read_details(s.raw, &counts[0], &rows[0], (*C.double)(&shares[0]))
	})
	if err != nil {
		return nil, err
	}
	return byName(s, shares), nil
}

// Scale tells what one count of an uncore event is worth, and in which unit, such as "MiB".
func (s *Set) Scale(event string) (factor float64, unit string, err error) {
	err = s.use(func() error {
		index, err := s.index(event)
		if err == nil {
			var text *C.char
			factor = float64(C.pmuuser_scale(s.raw, C.uint(index), &text))
			unit = C.GoString(text)
		}
		return err
	})
	return factor, unit, err
}

// Split reads each event's total on each core type. One that cannot be split has none.
func (s *Set) Split() (map[string]map[string]uint64, error) {
	rows := make([][C.PMUUSER_MAX_CORE_TYPES]C.uint64_t, len(s.names))
	if err := s.call(func() C.int { return C.pmuuser_read_split(s.raw, &rows[0]) }); err != nil {
		return nil, err
	}
	split := make(map[string]map[string]uint64, len(s.names))
	for i, name := range s.names {
		if rows[i][0] == math.MaxUint64 {
			split[name] = map[string]uint64{}
		} else {
			split[name] = byCoreType(func(coreType int) uint64 { return uint64(rows[i][coreType]) })
		}
	}
	return split, nil
}

// Enable goes on counting.
func (s *Set) Enable() error {
	return s.call(func() C.int { return C.pmuuser_enable(s.raw) })
}

// Disable freezes the counts, which stay readable.
func (s *Set) Disable() error {
	return s.call(func() C.int { return C.pmuuser_disable(s.raw) })
}

// Reset sets the counts to zero.
func (s *Set) Reset() error {
	reset := func() C.int { return C.pmuuser_reset(s.raw) }
	if !s.ofCPUs {
		return s.call(reset)
	}
	// For this kind, the library lets no read overlap a reset.
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.raw == nil {
		return ErrClosed
	}
	_, err := call(reset)
	return err
}

// UsesModule is false if stock perf counts instead, or the set is closed.
func (s *Set) UsesModule() (uses bool) {
	_ = s.use(func() error {
		uses = C.pmuuser_path(s.raw) == C.PMUUSER_PATH_MODULE
		return nil
	})
	return uses
}
