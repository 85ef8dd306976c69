// SPDX-License-Identifier: GPL-2.0-only

package main

import (
	"context"
	"os"
	"strings"
	"syscall"

	"pmuuser/profile"
)

// record samples this thread during work.
func record(o profile.Options, work func()) []profile.Sample {
	o.TID, o.Flags = syscall.Gettid(), o.Flags|profile.Disabled|profile.NameLater
	p := must(profile.Start(o))
	defer p.Close()
	require(p.Resume() == nil)
	work()
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	samples := must(p.Record(ctx))
	figures := must(p.Status())
	require(figures.Samples == uint64(len(samples)) && figures.Lost == 0, figures)
	require(p.Forget() == nil)
	return samples
}

func recordsWithLines() {
	const path = "/tmp/go.data"
	defer os.Remove(path)
	inSpin := func(samples []profile.Sample) (weight uint64) {
		for _, sample := range samples {
			frame := sample.Stack[0]
			if strings.HasSuffix(frame.File, "spin_arm64.s") && (frame.Line == 8 || frame.Line == 9) {
				weight += sample.Weight
			}
		}
		return weight
	}
	o := profile.Options{Event: "instructions", Period: 100_000, SourceLines: true, PerfData: path}
	weight := inSpin(record(o, func() { spin(10 * rounds) }))
	require(weight >= 19*rounds && weight <= 21*rounds, weight)

	file := must(profile.Open(path, o))
	defer file.Close()
	require(inSpin(must(file.Record(context.Background()))) == weight && len(must(file.CoreTypes())) == 2)
	_, err := profile.Start(profile.Options{PID: 1, Cgroup: "job"})
	require(err != nil)
}

func fieldsAndResults() {
	fail := func() { _ = syscall.Close(4321) }
	samples := record(profile.Options{Event: "raw_syscalls:sys_exit"}, fail)
	found := 0
	for _, sample := range samples {
		if sample.Fields["id"] == int64(syscall.SYS_CLOSE) && sample.Fields["ret"] == -int64(syscall.EBADF) {
			found++
		}
	}
	require(found == 1, samples)

	samples = record(profile.Options{Event: "task:task_rename"}, func() {
		require(os.WriteFile("/proc/thread-self/comm", []byte("renamed"), 0) == nil)
	})
	require(len(samples) == 1 && samples[0].Fields["newcomm"] == "renamed", samples)

	samples = record(profile.Options{Kind: profile.Syscalls, Syscalls: "close"}, fail)
	require(len(samples) == 1 && samples[0].Name == "close" && samples[0].Result == -int64(syscall.EBADF), samples)
}
