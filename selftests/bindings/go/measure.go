// SPDX-License-Identifier: GPL-2.0-only

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"

	"pmuuser"
	"pmuuser/harness"
)

// What a call of spin costs beside its rounds, with the closure around it.
const callCost = 20

func requireRounds(count, rounds uint64) {
	if count < 2*rounds || count > 2*rounds+callCost {
		_, _, line, _ := runtime.Caller(1)
		panic(fmt.Sprint("line ", line, ": ", count, " instructions for ", rounds, " rounds"))
	}
}

func recovered(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func regions() {
	set := must(pmuuser.Open("cycles,instructions"))
	region := must(set.Region())
	best := func(work func()) (least pmuuser.Interval) {
		for try := 0; try < 8; try++ {
			interval := must(region.Measure(work))
			if try == 0 || interval.Counts["instructions"] < least.Counts["instructions"] {
				least = interval
			}
		}
		return least
	}
	for coreType := 0; coreType < 2; coreType++ {
		require(pmuuser.PinCoreType(coreType) == nil)
		empty := best(func() {})
		require(empty.Counts["instructions"] == 0 && empty.Overhead["instructions"] > 100, empty)
		interval := best(func() { spin(1000) })
		requireRounds(interval.Counts["instructions"], 1000)
		require(interval.CoreType == coreType && !interval.Migrated, interval)
	}
	require(pmuuser.Unpin() == nil)
	require(recovered(func() { _, _ = region.Measure(func() { panic(7) }) }) == 7)
	interval := must(region.Measure(func() { tour(1) }))
	require(interval.Migrated && interval.Preempted && interval.Migrations >= 7, interval)

	var inner, foreign error
	must(region.Measure(func() { _, inner = region.Measure(func() {}) }))
	elsewhere(func() { _, foreign = region.Measure(func() {}) })
	require(errors.Is(inner, syscall.EINVAL) && errors.Is(foreign, syscall.EPERM), inner, foreign)
	_, err := region.Measure(func() { set.Close() })
	require(err == pmuuser.ErrClosed, err)
	_, err = region.Measure(func() {})
	require(err == pmuuser.ErrClosed, err)
}

// The goroutine is not locked beforehand, and would drift at each sleep.
func pinning() {
	result := make(chan any)
	go func() {
		result <- recovered(func() {
			require(pmuuser.PinCoreType(1) == nil && affinity() == 0b1100)
			require(pmuuser.PinCPU(1) == nil && pmuuser.PinCPU(999) != nil && pmuuser.PinCPU(1<<32) != nil)
			elsewhere(func() { _ = pmuuser.Unpin() })
			for tid, i := syscall.Gettid(), 0; i < 10; i++ {
				go spin(rounds)
				time.Sleep(time.Microsecond)
				require(syscall.Gettid() == tid && affinity() == 0b10)
			}
			require(pmuuser.Unpin() == nil && affinity() == 0b1111 && pmuuser.Unpin() == nil)
		})
	}()
	if failure := <-result; failure != nil {
		panic(failure)
	}
}

func snapshots() {
	set := must(pmuuser.Open("instructions"))
	defer set.Close()
	spin(rounds)
	require(set.Publish() == nil)
	var seen map[string]uint64
	var foreign error
	elsewhere(func() { seen, foreign = must(set.Snapshot()), set.Publish() })
	require(seen["instructions"] > 2*rounds && seen["instructions"] < must(set.Counts())["instructions"], seen)
	require(errors.Is(foreign, syscall.EPERM), foreign)
}

func cpusAndCgroups() {
	require(pmuuser.PinCPU(3) == nil)
	sets := []*pmuuser.Set{
		must(pmuuser.AttachCPUs("instructions", "3")), must(pmuuser.AttachCPUs("instructions", "0-2")),
		must(pmuuser.AttachCPUs("instructions", "")), must(pmuuser.AttachCgroup("instructions", "job", "")),
	}
	spin(10 * rounds)
	require(os.WriteFile("/sys/fs/cgroup/job/cgroup.procs", []byte("0"), 0) == nil)
	spin(rounds)
	require(os.WriteFile("/sys/fs/cgroup/cgroup.procs", []byte("0"), 0) == nil)
	for i, expected := range []uint64{11, 0, 11, 1} {
		counts := must(sets[i].Counts())
		require(counts["instructions"]/(2*rounds) == expected, i, counts)
	}
	all := sets[2]
	factor, unit, err := all.Scale("instructions")
	require(factor == 1 && unit == "" && err == nil && must(all.Coverage())["instructions"] == 1)
	require(all.Reset() == nil && must(all.Counts())["instructions"] < rounds)
	for _, name := range []string{"absent", "", "job\x00"} {
		_, err = pmuuser.AttachCgroup("instructions", name, "")
		require(err != nil, name)
	}
}

func flags() {
	_, err := pmuuser.Open("cycles", pmuuser.NeedDirect, pmuuser.SyscallReads)
	require(strings.Contains(fmt.Sprint(err), "contradicts"), err)
	withChild := func(flags ...pmuuser.Flag) uint64 {
		set := must(pmuuser.Attach("instructions", 0, flags...))
		defer set.Close()
		child := must(os.StartProcess("/bin/sh", []string{"sh", "-c", "for i in $(seq 300); do :; done"}, &os.ProcAttr{}))
		must(child.Wait())
		return must(set.Counts())["instructions"]
	}
	require(withChild(pmuuser.Inherit) > withChild(pmuuser.GiveWay)+rounds && withChild(pmuuser.FromExec) == 0)

	var many []string
	for n := 0; n < 8; n++ {
		many = append(many, fmt.Sprintf("instructions/name=c%d/", n))
	}
	_, err = pmuuser.AttachCPUs(strings.Join(many, ","), "0")
	require(errors.Is(err, syscall.ENOSPC), err)
	estimate := must(pmuuser.AttachCPUs(strings.Join(many, ","), "0", pmuuser.Estimate))
	defer estimate.Close()
	// The events take turns only while their CPU is busy.
	setAffinity(1)
	spin(80 * rounds)
	require(must(estimate.Coverage())["c7"] < 1)
}

func quick(o harness.Options) *harness.Harness {
	o.Events, o.Samples, o.Warmup = "instructions", 9, 2
	return must(harness.Open(o))
}

func harnessIsExact() {
	h := quick(harness.Options{})
	defer h.Close()
	require(h.Run("empty", func() {}) == nil && h.Run("spin", func() { spin(1000) }) == nil)
	require(h.RunCase(harness.Case{
		Name:     "less",
		Setup:    func() { spin(5000) },
		Func:     func() { spin(300) },
		Baseline: func() { spin(200) },
	}) == nil)
	results := must(h.Results())
	require(len(results) == 6, results)
	for _, result := range results {
		require(!result.Threaded && math.IsNaN(result.TimeNs), result)
		switch result.Name {
		case "empty":
			require(result.Median == 0, result)
		case "spin":
			requireRounds(result.Median, 1000)
		default:
			require(result.Median == 200, result)
		}
	}
}

func harnessSweeps() {
	h := quick(harness.Options{CoreTypes: []int{1}, Metrics: "ipc", KeepSamples: true, WallTime: true})
	var outer, inner, made int
	sweep := harness.Case{
		Name: `a "sweep"`,
		Sweep: []harness.Parameter{
			{Name: "outer", Variable: &outer, Values: []int{1000, 2000}},
			{Name: "inner", Variable: &inner, Values: []int{1, 2}},
		},
		Unit:   "round",
		Amount: func() int { return made },
		Func:   func() { made = outer * inner; spin(uint64(made)) },
	}
	require(h.RunCase(sweep) == nil && h.Run("plain", func() {}) == nil)
	results := must(h.Results())
	require(len(results) == 10 && len(results[8].Values) == 0 && results[8].Unit == "", results)
	for i, rounds := range []int{1000, 2000, 2000, 4000} {
		result := results[2*i]
		require(result.Values["outer"]*result.Values["inner"] == rounds && result.Amount == rounds, result)
		require(result.Median-results[0].Median == uint64(2*(rounds-1000)) && len(result.Counts) == 9, result)
		require(result.CoreType == must(pmuuser.CoreTypes())[1] && must(result.Metric("ipc")) > 0, result)
		require(result.TimeNs > 0 && result.PerSecond > 0, result)
	}
	var text strings.Builder
	var parsed struct{ Results []struct{ Name string } }
	require(h.Print(&text, harness.JSON) == nil && json.Unmarshal([]byte(text.String()), &parsed) == nil)
	require(len(parsed.Results) == 10 && parsed.Results[0].Name == sweep.Name, parsed)

	sweep.Amount = func() int { return -1 }
	require(errors.Is(h.RunCase(sweep), syscall.EINVAL) && errors.Is(h.Run("nil", nil), syscall.EINVAL))
	var nested error
	require(h.Run("closes", func() { nested = h.Close() }) == nil && errors.Is(nested, syscall.EBUSY), nested)
	require(h.Close() == nil)
	_, err := results[0].Metric("ipc")
	require(err == harness.ErrClosed, err)
}

func harnessAndGoroutines() {
	count := func(threads harness.Threads) uint64 {
		h := quick(harness.Options{CoreTypes: []int{0}, Threads: threads})
		defer h.Close()
		done := make(chan bool)
		err := h.Run("go", func() {
			go func() { spin(rounds); done <- true }()
			<-done
		})
		require(err == nil, err)
		return must(h.Results())[0].Median / (2 * rounds)
	}
	auto, caller := count(harness.Auto), count(harness.Caller)
	require(auto == 1 && caller == 0, auto, caller)
}

func harnessPassesAPanicOn() {
	openFiles := func() int { return len(must(os.ReadDir("/proc/self/fd"))) }
	h := quick(harness.Options{})
	defer h.Close()
	leaveBy := func(leave func()) {
		calls := 0
		_ = h.Run("lost", func() {
			if calls++; calls == 4 {
				leave()
			}
		})
	}
	cpus, files := affinity(), openFiles()
	require(recovered(func() { leaveBy(func() { panic(7) }) }) == 7)
	elsewhere(func() { leaveBy(runtime.Goexit) })
	require(affinity() == cpus && openFiles() <= files)
	require(h.Run("after", func() { spin(1000) }) == nil && len(must(h.Results())) == 2)
	requireRounds(must(h.Results())[0].Median, 1000)
}
