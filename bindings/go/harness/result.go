// SPDX-License-Identifier: MIT

package harness

// #include <pmuuser.h>
import "C"

import (
	"unsafe"

	"pmuuser/internal/ctext"
	"pmuuser/internal/status"
)

// A Result is one event of one function, at one value of its sweep, on one core type.
type Result struct {
	Name     string
	Event    string
	CoreType string
	Values   map[string]int // of the sweep's parameters
	Unit     string
	Amount   int

	Min, Median, Max uint64   // of one call
	Spread           uint64   // the third quartile less the first
	Overhead         uint64   // what was taken off each count
	Counts           []uint64 // of each call, with KeepSamples

	Samples   int  // the calls that the figures describe
	Dropped   int  // those left out because they were disturbed
	Pass      int  // events with the same number were counted in the same calls
	Disturbed bool // no call ran undisturbed, so preempted ones were kept
	Threaded  bool // the counts include other threads or children
	Unlisted  bool // it counted nothing, and the core type is not known to have the event

	// These are NaN without WallTime. PerSecond is the Amount over the median time.
	TimeNs, TimeMinNs, TimeSpreadNs, PerSecond float64

	harness *Harness
	raw     *C.struct_pmuuser_result
}

// Results lists every result so far, by run, then values, then core type, then event.
func (h *Harness) Results() (results []Result, err error) {
	err = h.use(func() error {
		for {
			raw := C.pmuuser_harness_result(h.raw, C.uint(len(results)))
			if raw == nil {
				return nil
			}
			results = append(results, h.convert(raw))
		}
	})
	return results, err
}

func (h *Harness) convert(raw *C.struct_pmuuser_result) Result {
	result := Result{
		Name:         C.GoString(raw.name),
		Event:        C.GoString(raw.event),
		CoreType:     C.GoString(raw.core_name),
		Values:       map[string]int{},
		Unit:         C.GoString(raw.unit),
		Amount:       int(raw.amount),
		Min:          uint64(raw.min),
		Median:       uint64(raw.median),
		Max:          uint64(raw.max),
		Spread:       uint64(raw.spread),
		Overhead:     uint64(raw.overhead),
		Samples:      int(raw.samples),
		Dropped:      int(raw.dropped),
		Pass:         int(raw.pass),
		Disturbed:    raw.disturbed != 0,
		Threaded:     raw.threaded != 0,
		Unlisted:     raw.unlisted != 0,
		TimeNs:       float64(raw.time_ns),
		TimeMinNs:    float64(raw.time_min_ns),
		TimeSpreadNs: float64(raw.time_spread_ns),
		PerSecond:    float64(raw.per_second),
		harness:      h,
		raw:          raw,
	}
	if raw.parameter != nil {
		result.Values[C.GoString(raw.parameter)] = int(raw.value)
	}
	if raw.parameter2 != nil {
		result.Values[C.GoString(raw.parameter2)] = int(raw.value2)
	}
	if raw.counts != nil {
		result.Counts = append(result.Counts, unsafe.Slice((*uint64)(raw.counts), raw.samples)...)
	}
	return result
}

// Metric works out one of the options' metrics from the medians of this function, value and
// core type. It is NaN if a divisor was zero, or the core type has no formula.
func (r Result) Metric(name string) (float64, error) {
	if r.harness == nil {
		return 0, status.Invalid("the result did not come from a harness")
	}
	var texts ctext.Texts
	defer texts.Free()
	text := (*C.char)(texts.Copy(name))
	if texts.Err != nil {
		return 0, texts.Err
	}
	var value C.double
	err := r.harness.use(func() error {
		return call(func() C.int { return C.pmuuser_harness_metric(r.harness.raw, r.raw, text, &value) })
	})
	return float64(value), err
}
