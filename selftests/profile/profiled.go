// SPDX-License-Identifier: GPL-2.0-only

// A program that spends its time in a function with a frame, and in one with none.
package main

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

func main() {
	table[0] = caller()
}
