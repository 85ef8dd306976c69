// SPDX-License-Identifier: GPL-2.0-only

// The scene that ../../zones.sh describes, in Go.
package main

import (
	"fmt"
	"os"
	"runtime"

	"pmuuser"
)

var sink int

func nothing() {}

func takeTurns() {
	runtime.GOMAXPROCS(1)
	turn := make(chan bool)
	go func() {
		<-turn
		pmuuser.Zone("heavy", func() {
			for i := 0; i < 1000000; i++ {
				sink += i
			}
		})
		turn <- true
	}()
	pmuuser.Zone("light", func() { turn <- true; <-turn })
	pmuuser.Zone("light", nothing)
	pmuuser.Zone("light", nothing)
}

func throw() {
	defer func() { _ = recover() }()
	pmuuser.Zone("thrown", func() { panic(0) })
}

func bench() {
	set, err := pmuuser.Open("instructions")
	if err != nil {
		panic(err)
	}
	counter, _ := set.Counter("instructions")
	pmuuser.Zone("bench", nothing)
	before, _ := counter.Read()
	for i := 0; i < 1000; i++ {
		pmuuser.Zone("bench", nothing)
	}
	after, _ := counter.Read()
	fmt.Println("zone:", (after-before)/1000)
}

func main() {
	defer pmuuser.FinishZones()
	if len(os.Args) > 1 {
		bench()
		return
	}
	for i := 0; i < 100; i++ {
		pmuuser.Zone("outer", func() {
			pmuuser.Zone("empty", nothing)
			pmuuser.Zone("built 1", nothing)
		})
	}
	throw()
	takeTurns()
}
