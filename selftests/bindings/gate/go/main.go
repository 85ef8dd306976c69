// SPDX-License-Identifier: GPL-2.0-only

// The small benchmark of ../../gate.sh, in Go.
package main

import (
	"os"

	"pmuuser/harness"
)

var sink uint32

// FNV-1a
func checksum(data []byte, rounds int) {
	hash := uint32(2166136261)
	for ; rounds > 0; rounds-- {
		for _, b := range data {
			hash = (hash ^ uint32(b)) * 16777619
		}
	}
	sink = hash
}

func sum(data []byte, rounds int) {
	total := uint32(0)
	for ; rounds > 0; rounds-- {
		for _, b := range data {
			total += uint32(b)
		}
	}
	sink = total
}

func main() {
	percent, data := 100, make([]byte, 1010)
	if _, slower := os.LookupEnv("SLOWER"); slower {
		percent = 101
	}
	for i := range data {
		data[i] = byte(i)
	}
	var size, rounds int
	c := harness.Case{
		Sweep: []harness.Parameter{
			{Name: "size", Variable: &size, Values: []int{500, 1000}},
			{Name: "rounds", Variable: &rounds, Values: []int{1, 2}},
		},
		Unit:   "byte",
		Amount: func() int { return size * rounds },
	}
	harness.Main(func(h *harness.Harness) {
		c.Name, c.Func = "checksum", func() { checksum(data[:size*percent/100], rounds) }
		h.RunCase(c)
		c.Name, c.Func = "sum", func() { sum(data[:size], rounds) }
		h.RunCase(c)
	})
}
