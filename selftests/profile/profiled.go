// SPDX-License-Identifier: GPL-2.0-only

// A program that spends its time in a function with a frame, and in one with none.
// With an argument, it sleeps in eight goroutines instead.
package main

import (
	"os"
	"sync"
	"time"
)

var table = make([]uint64, 64)

// A bounds check may call the runtime, so this has a frame.
//
//go:noinline
func framed(x uint64) uint64 {
	for i := 0; i < 1000; i++ {
		x = x*31 + table[x&63] + 1
	}
	return x
}

//go:noinline
func leaf(x uint64) uint64 {
	for i := 0; i < 1000; i++ {
		x = x*31 + x>>7 + 1
	}
	return x
}

//go:noinline
func caller() (x uint64) {
	for i := 0; i < 500; i++ {
		x = leaf(framed(x))
	}
	return x
}

// It sleeps for 10 ms around depth more calls, whose frames make the runtime move the stack.
//
//go:noinline
func nap(depth int) byte {
	var room [8192]byte
	if depth > 0 {
		room[depth] = nap(depth - 1)
	}
	time.Sleep(10 * time.Millisecond)
	return room[len(os.Args)]
}

func naps() {
	var group sync.WaitGroup
	for i := 0; i < 8; i++ {
		group.Add(1)
		go func() {
			nap(2)
			group.Done()
		}()
	}
	group.Wait()
}

func main() {
	if len(os.Args) > 1 {
		naps()
		return
	}
	table[0] = caller()
}
