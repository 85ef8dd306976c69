// SPDX-License-Identifier: GPL-2.0-only

// test module|fallback|software|refused|cgroups|bench CALL: the Go binding.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"pmuuser"
	"pmuuser/bench"
	"pmuuser/profile"
)

const (
	rounds   = 100_000
	tourCost = 8 * 2 * rounds
)

var mode = os.Args[1]

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func require(holds bool, details ...any) {
	if !holds {
		_, _, line, _ := runtime.Caller(1)
		panic(fmt.Sprint("line ", line, ": ", details))
	}
}

func affinity() (mask uint64) {
	_, _, errno := syscall.RawSyscall(syscall.SYS_SCHED_GETAFFINITY, 0, 8, uintptr(unsafe.Pointer(&mask)))
	require(errno == 0, errno)
	return mask
}

func setAffinity(mask uint64) {
	_, _, errno := syscall.RawSyscall(syscall.SYS_SCHED_SETAFFINITY, 0, 8, uintptr(unsafe.Pointer(&mask)))
	require(errno == 0, errno)
}

// tour spins at each of 8 stops, on CPUs 0 and 2 by turns.
func tour(n uint64) {
	for stop := 0; stop < 8; stop++ {
		setAffinity(1 << (stop % 2 * 2))
		spin(n)
	}
}

// least is of several counts, since the runtime may interrupt any one.
func least(counter *pmuuser.Counter, work func()) uint64 {
	best := uint64(math.MaxUint64)
	for try := 0; try < 8; try++ {
		runtime.Gosched()
		before := must(counter.Read())
		work()
		if count := must(counter.Read()) - before; count < best {
			best = count
		}
	}
	return best
}

func elsewhere(work func()) {
	done := make(chan bool)
	go func() {
		runtime.LockOSThread()
		defer close(done)
		work()
	}()
	<-done
}

func softwareEvents() {
	set := must(pmuuser.Open("task-clock"))
	defer set.Close()
	before := must(must(set.Counter("task-clock")).Read())
	require(must(set.Counts())["task-clock"] > before)
}

func exactAcrossMigrations() {
	set := must(pmuuser.Open("instructions"))
	defer set.Close()
	require(set.UsesModule() == (mode == "module"))
	counter := must(set.Counter("instructions"))
	count := func(n uint64) uint64 { return least(counter, func() { tour(n) }) }
	gain := count(rounds+1) - count(1)
	// Without the module a read goes through cgo, whose path depends on the scheduler's state.
	require(gain == tourCost || mode == "fallback" && gain-tourCost+200 < 400, gain)
}

func splitAndMetrics() {
	set := must(pmuuser.Open(must(pmuuser.MetricEvents("ipc")), pmuuser.Disabled))
	defer set.Close()
	require(math.IsNaN(must(set.Metrics("ipc"))["ipc"].All))
	require(set.Enable() == nil)
	tour(rounds)
	require(set.Disable() == nil)
	split := must(set.Split())["instructions"]
	require(len(split) == 2, split)
	for _, name := range must(pmuuser.CoreTypes()) {
		require(split[name]/100_000 == tourCost/2/100_000, split)
	}
	ipc := float64(must(must(set.Counter(" Inst_Retired")).Read())) / float64(must(set.Counts())["cycles"])
	require(must(set.Metrics("ipc"))["ipc"].All == ipc)
	several := must(set.Metrics("twice=2*ipc,ipc,cpi"))
	require(len(several) == 3 && several["twice"].All == 2*ipc && len(several["cpi"].ByCoreType) == 2, several)
	_, err := set.Metrics(strings.Repeat("ipc,", 2000))
	require(errors.Is(err, syscall.E2BIG), err)
	require(set.Reset() == nil && must(set.Counts())["cycles"] == 0)
}

func attached() {
	process := must(pmuuser.AttachProcess("instructions", os.Getpid()))
	defer process.Close()
	thread := must(pmuuser.Attach("instructions", syscall.Gettid()))
	defer thread.Close()
	elsewhere(func() { tour(rounds) })
	require(must(process.Counts())["instructions"] > tourCost)
	require(must(thread.Counts())["instructions"] < tourCost/2)
	clock := must(pmuuser.Attach("task-clock", syscall.Gettid()))
	defer clock.Close()
	require(len(must(clock.Split())["task-clock"]) == 0)
}

func misuse() {
	_, err := pmuuser.Open("instrucions")
	require(errors.Is(err, syscall.ENOENT) && strings.Contains(err.Error(), "instructions"), err)
	_, err = pmuuser.Open("cycles\x00x")
	require(errors.Is(err, syscall.EINVAL), err)

	set := must(pmuuser.Open("instructions"))
	counter := must(set.Counter("instructions"))
	before, seen := must(counter.Read()), uint64(0)
	elsewhere(func() { seen = must(counter.Read()) })
	require(before < seen && seen < must(counter.Read()))

	ended := make(chan error)
	go func() {
		for {
			if _, err := counter.Read(); err != nil {
				ended <- err
				return
			}
		}
	}()
	time.Sleep(time.Millisecond)
	copied := *counter
	require(set.Close() == nil && errors.Is(<-ended, os.ErrClosed))
	_, err = copied.Read()
	require(err == pmuuser.ErrClosed && set.Close() == pmuuser.ErrClosed, err)
}

func droppedSetsAreClosed() {
	open := func() int { return len(must(os.ReadDir("/proc/self/fd"))) }
	must(pmuuser.Attach("task-clock", os.Getpid())).Close()
	before := open()
	must(pmuuser.Attach("task-clock", os.Getpid()))
	for try := 0; try < 100 && open() > before; try++ {
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
	require(open() <= before)
}

func closedUnderItsOwner() {
	for try := 0; try < 3; try++ {
		set := must(pmuuser.Open("instructions"))
		counter := must(set.Counter("instructions"))
		go set.Close()
		_, err := counter.Read()
		for err == nil {
			_, err = counter.Read()
		}
		require(err == pmuuser.ErrClosed, err)
	}
}

// Its thread ends with it, and a later one may have the same thread pointer.
func ownerEnds() {
	var set *pmuuser.Set
	elsewhere(func() {
		set = must(pmuuser.Open("instructions"))
		tour(rounds)
	})
	time.Sleep(50 * time.Millisecond)
	counter := must(set.Counter("instructions"))
	last := must(counter.Read())
	require(last > tourCost, last)
	for i := 0; i < 20; i++ {
		elsewhere(func() { require(must(counter.Read()) == last) })
	}
	require(set.Close() == nil)
}

const (
	iterations = 200
	// Two instructions each.
	opRounds = 25_000
)

func benchmark(body func(*testing.B, *bench.Meter)) map[string]float64 {
	return testing.Benchmark(func(b *testing.B) {
		meter := bench.Start(b, "instructions")
		defer meter.Stop()
		body(b, meter)
	}).Extra
}

func requireOneOp(extra map[string]float64) {
	each := extra["instructions/op"]
	require(each >= 2*opRounds && each < 2.2*opRounds, extra)
}

func loop(b *testing.B) {
	for i := 0; i < b.N; i++ {
		spin(opRounds)
	}
}

func inSeries(b *testing.B, _ *bench.Meter) {
	loop(b)
}

func inParallel(b *testing.B, _ *bench.Meter) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			spin(opRounds)
		}
	})
}

// For a user of the module whom perf refuses.
func reportsOneGoroutineOrFails() {
	requireOneOp(benchmark(inSeries))
	extra := benchmark(inParallel)
	require(len(extra) == 0, extra)
}

func reportsThroughTesting() {
	requireOneOp(benchmark(inSeries))
	requireOneOp(benchmark(inParallel))
	requireOneOp(benchmark(func(b *testing.B, meter *bench.Meter) {
		loop(b)
		meter.ResetTimer()
		meter.StopTimer()
		loop(b)
		meter.StartTimer()
		loop(b)
	}))
	extra := benchmark(func(b *testing.B, _ *bench.Meter) {
		loop(b)
		b.ResetTimer()
		loop(b)
	})
	require(len(extra) == 1 && extra["%untimed"] > 20, extra)
}

// A goroutine that is locked to its thread pays two context switches for each message.
func meterLeavesChannelsFast() {
	pingPong := func(b *testing.B) {
		there, back := make(chan int), make(chan int)
		go func() {
			for value := range there {
				back <- value
			}
		}()
		for i := 0; i < 10*b.N; i++ {
			there <- i
			<-back
		}
		close(there)
	}
	plain := testing.Benchmark(pingPong)
	metered := testing.Benchmark(func(b *testing.B) {
		defer bench.Start(b, "instructions").Stop()
		pingPong(b)
	})
	require(metered.N > 0 && metered.NsPerOp() < 3*plain.NsPerOp(), plain, metered)
}

func samples() {
	p := must(profile.Start(profile.Options{Event: "instructions", Period: 100_000, TID: syscall.Gettid()}))
	tour(5 * rounds)
	require(p.Stop() == nil)
	weight := uint64(0)
	sample, err := p.Next(context.Background())
	for ; err == nil; sample, err = p.Next(context.Background()) {
		if strings.HasPrefix(sample.Stack[0].Function, "main.spin") {
			weight += sample.Weight
		}
	}
	require(err == io.EOF && must(p.Lost()) == 0 && must(p.Missed()) == 0, err)
	require(weight >= 5*tourCost-200_000 && weight <= 5*tourCost+200_000, weight)
	require(p.Close() == nil)

	p = must(profile.Start(profile.Options{Event: "instructions", Period: 1 << 40, TID: syscall.Gettid()}))
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	_, err = p.Next(ctx)
	require(err == context.DeadlineExceeded, err)
	time.AfterFunc(10*time.Millisecond, func() { _ = p.Close() })
	_, err = p.Next(context.Background())
	require(err == profile.ErrClosed, err)
}

func everyCount() {
	for _, events := range []string{"instructions,cycles,instructions:uk", "instructions,cycles,page-faults"} {
		set := must(pmuuser.Open(events))
		counter := must(set.Counter("instructions"))
		before, counts, foreign := must(counter.Read()), []uint64{7, 7, 7, 7}, make([]uint64, 3)
		require(set.ReadAll(counts) == nil && counts[3] == 7, counts)
		require(before < counts[0] && counts[0] < must(counter.Read()), counts)
		require(set.Disable() == nil && set.ReadAll(counts) == nil)
		elsewhere(func() { require(set.ReadAll(foreign) == nil) })
		for i, name := range set.Names() {
			require(must(must(set.Counter(name)).Read()) == counts[i] && foreign[i] == counts[i], name)
		}
		require(errors.Is(set.ReadAll(counts[:2]), syscall.EINVAL))
		require(set.Close() == nil && set.ReadAll(counts) == pmuuser.ErrClosed)
	}
}

// roundOf is the instructions in a round of a loop, which are the least if no interrupt came.
func roundOf(loop func(rounds int)) uint64 {
	const rounds = 200
	best := uint64(math.MaxUint64)
	for try := 0; try < 8; try++ {
		before := meter()
		loop(rounds)
		if count := meter() - before; count < best {
			best = count
		}
	}
	return best / rounds
}

func costOf(call string) uint64 {
	events := "cycles,instructions,cycles:k,cycles:uk"
	if call == "metrics" {
		events = "cycles,instructions"
	}
	set := must(pmuuser.Open(events))
	counter, counts := must(set.Counter("instructions")), make([]uint64, 4)
	each := func(call func()) func(int) {
		return func(n int) {
			for ; n > 0; n-- {
				call()
			}
		}
	}
	loops := map[string]func(int){
		"read": func(n int) {
			for c := counter; n > 0; n-- {
				if _, err := c.Read(); err != nil {
					panic(err)
				}
			}
		},
		"read_all": func(n int) {
			for s, c := set, counts; n > 0; n-- {
				if err := s.ReadAll(c); err != nil {
					panic(err)
				}
			}
		},
		"counts":  each(func() { must(set.Counts()) }),
		"split":   each(func() { must(set.Split()) }),
		"metrics": each(func() { must(set.Metrics("ipc")) }),
	}
	return roundOf(loops[call]) - roundOf(func(n int) {
		for ; n > 0; n-- {
		}
	})
}

func run(name string, test func()) (good bool) {
	defer setAffinity(affinity())
	defer func() {
		failure := recover()
		switch {
		case failure == nil:
			fmt.Printf("ok Go, %s: %s\n", mode, name)
		case mode == "software" && strings.Contains(fmt.Sprint(failure), "perf_event"):
			fmt.Printf("ok Go, %s # SKIP %v\n", name, failure)
		default:
			fmt.Printf("# %v\nnot ok Go, %s: %s\n", failure, mode, name)
			return
		}
		good = true
	}()
	test()
	return
}

// The main thread never ends, so no other goroutine may be left on it.
func init() {
	runtime.LockOSThread()
}

func main() {
	if mode == "bench" {
		fmt.Println("cost", costOf(os.Args[2]))
		return
	}
	testing.Init()
	require(flag.Set("test.benchtime", fmt.Sprint(iterations, "x")) == nil)
	if mode == "refused" {
		if !run("reports one goroutine, or fails", reportsOneGoroutineOrFails) {
			os.Exit(1)
		}
		return
	}
	if mode == "cgroups" {
		if !run("CPUs and cgroups", cpusAndCgroups) {
			os.Exit(1)
		}
		return
	}
	good := run("software events", softwareEvents)
	good = run("dropped sets are closed", droppedSetsAreClosed) && good
	if mode != "software" {
		good = run("exact across migrations", exactAcrossMigrations) && good
		good = run("split and metrics", splitAndMetrics) && good
		good = run("every count", everyCount) && good
		good = run("attached", attached) && good
		good = run("misuse", misuse) && good
		good = run("closed under its owner", closedUnderItsOwner) && good
		good = run("its owner ends", ownerEnds) && good
		good = run("reports through testing.B", reportsThroughTesting) && good
		good = run("the meter leaves channels fast", meterLeavesChannelsFast) && good
		good = run("samples", samples) && good
		good = run("source lines, and a perf.data", recordsWithLines) && good
		good = run("fields and results", fieldsAndResults) && good
		good = run("regions", regions) && good
		good = run("pinning", pinning) && good
		good = run("snapshots", snapshots) && good
		good = run("flags", flags) && good
		good = run("the harness is exact", harnessIsExact) && good
		good = run("the harness sweeps", harnessSweeps) && good
		good = run("the harness and goroutines", harnessAndGoroutines) && good
		good = run("the harness passes a panic on", harnessPassesAPanicOn) && good
	}
	if !good {
		os.Exit(1)
	}
}
