// SPDX-License-Identifier: MIT

// Package bench reports counts through testing.B, as "instructions/op" and the like.
package bench

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"pmuuser"
)

const (
	// The share of a count that may be of time which the benchmark left out.
	untimedLimit = 0.02
	// The share of the work that other threads may do where they cannot be counted.
	elsewhereLimit = 0.1
	// Less than this is no cause for a message.
	negligible = time.Millisecond
	// What the runtime's own threads may seem to take at the start of a run. The process's
	// clock learns of a running thread's time only at each tick.
	settling = 20 * time.Millisecond

	clockProcess = 2 // CLOCK_PROCESS_CPUTIME_ID
	clockThread  = 3 // CLOCK_THREAD_CPUTIME_ID
)

// A Meter counts every goroutine, as the benchmark's figures for memory do. Call its
// ResetTimer, StopTimer and StartTimer in the place of the benchmark's.
type Meter struct {
	*pmuuser.Set
	b        *testing.B
	since    time.Time     // the last reset
	paused   bool          // the counts have been frozen at some time
	refusal  error         // why the set counts one goroutine alone, or nil
	own, all time.Duration // the CPU time of its thread and of the process, at the last reset
}

// Start counts a list of events from now, or fails the benchmark. Call it just
// before the loop, and inside each sub-benchmark:
//
//	defer bench.Start(b, "cycles,instructions").Stop()
func Start(b *testing.B, events string) *Meter {
	b.Helper()
	meter := &Meter{b: b}
	set, err := pmuuser.AttachProcess(events, os.Getpid())
	// The module gives a thread its own counters where perf gives nothing.
	if errors.Is(err, os.ErrPermission) {
		meter.refusal = err
		set, err = pmuuser.Open(events)
	}
	if err != nil {
		b.Fatal(err)
	}
	meter.Set = set
	b.ResetTimer()
	if err := meter.Reset(); err != nil {
		_ = set.Close()
		b.Fatal(err)
	}
	return meter
}

// Reset sets the counts to zero, and leaves the benchmark's timer alone.
func (m *Meter) Reset() error {
	m.since, m.own, m.all = time.Now(), cpuTime(clockThread), cpuTime(clockProcess)
	return m.Set.Reset()
}

// Disable freezes the counts, and leaves the benchmark's timer alone.
func (m *Meter) Disable() error {
	m.paused = true
	return m.Set.Disable()
}

// ResetTimer sets the counts and the benchmark's timer to zero.
func (m *Meter) ResetTimer() {
	m.b.ResetTimer()
	m.check(m.Reset())
}

// StopTimer freezes the counts and the benchmark's timer.
func (m *Meter) StopTimer() {
	m.check(m.Disable())
	m.b.StopTimer()
}

// StartTimer starts both again.
func (m *Meter) StartTimer() {
	m.b.StartTimer()
	m.check(m.Enable())
}

func (m *Meter) check(err error) {
	if err != nil {
		m.b.Fatal(err)
	}
}

// Stop reports each count divided by b.N, and closes the set. If the counts include
// time that the benchmark's timer left out, it reports that share in their place.
func (m *Meter) Stop() {
	counts, err := m.Counts()
	counted := time.Since(m.since)
	all, own := cpuTime(clockProcess)-m.all, cpuTime(clockThread)-m.own
	m.b.StopTimer()
	m.b.Helper()
	if closed := m.Close(); err == nil {
		err = closed
	}
	m.check(err)

	if m.refusal != nil && workedElsewhere(own, all-own) {
		// The first run of one iteration is mostly a trial, and too short to fail the rest for.
		report := m.b.Fatalf
		if m.b.N == 1 && all-own <= settling {
			report = m.b.Logf
		}
		report("other threads did %.0f%% of the work, and cannot be counted: %v",
			100*share(all-own, all), m.refusal)
		return
	}
	if untimed := counted - timed(m.b); !m.paused && share(untimed, counted) > untimedLimit {
		m.b.ReportMetric(100*share(untimed, counted), "%untimed")
		if untimed > negligible {
			m.b.Logf("no counts for N=%d: call the meter's ResetTimer, StopTimer and StartTimer, and not b's", m.b.N)
		}
		return
	}
	for name, count := range counts {
		// A unit cannot have a space, and a name that the user chose can.
		unit := strings.Join(strings.Fields(name), "_") + "/op"
		m.b.ReportMetric(float64(count)/float64(m.b.N), unit)
	}
}

func workedElsewhere(own, others time.Duration) bool {
	if others <= settling {
		return others > negligible && others > own
	}
	return share(others, own+others) > elsewhereLimit
}

func share(part, whole time.Duration) float64 {
	return float64(part) / float64(whole)
}

// timed is what the stopped timer of b shows. Go 1.19 has no method for that.
func timed(b *testing.B) time.Duration {
	if timer, ok := any(b).(interface{ Elapsed() time.Duration }); ok {
		return timer.Elapsed()
	}
	return time.Duration(reflect.ValueOf(b).Elem().FieldByName("duration").Int())
}

func cpuTime(clock uintptr) time.Duration {
	var now syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clock, uintptr(unsafe.Pointer(&now)), 0)
	return time.Duration(now.Nano())
}
