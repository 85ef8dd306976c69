// SPDX-License-Identifier: MIT

// Package bench reports counts through testing.B, as "instructions/op" and the like.
package bench

import (
	"strings"
	"testing"

	"pmuuser"
)

// A Meter counts a benchmark's own goroutine. Its Reset, Disable and Enable do
// what the benchmark's ResetTimer, StopTimer and StartTimer do for time.
type Meter struct {
	*pmuuser.Set
	b *testing.B
}

// Start counts a list of events from now, or fails the benchmark. Call it just
// before the loop, and inside each sub-benchmark:
//
//	defer bench.Start(b, "cycles,instructions").Stop()
func Start(b *testing.B, events string) *Meter {
	b.Helper()
	set, err := pmuuser.Open(events)
	if err != nil {
		b.Fatal(err)
	}
	meter := &Meter{set, b}
	b.ResetTimer()
	if err := set.Reset(); err != nil {
		_ = set.Close()
		b.Fatal(err)
	}
	return meter
}

// Stop reports each count divided by b.N, and closes the set.
func (m *Meter) Stop() {
	counts, err := m.Counts()
	m.b.StopTimer()
	m.b.Helper()
	if closed := m.Close(); err == nil {
		err = closed
	}
	if err != nil {
		m.b.Fatal(err)
	}
	for name, count := range counts {
		// A unit cannot have a space, and a name that the user chose can.
		unit := strings.Join(strings.Fields(name), "_") + "/op"
		m.b.ReportMetric(float64(count)/float64(m.b.N), unit)
	}
}
