// SPDX-License-Identifier: MIT

// Count the cycles of whatever runs on this machine, for a second.
package main

import (
	"fmt"
	"log"
	"time"

	"pmuuser"
)

func main() {
	set, err := pmuuser.AttachCPUs("cycles:uk", "")
	if err != nil {
		log.Fatal(err)
	}
	defer set.Close()

	time.Sleep(time.Second)
	counts, err := set.Counts()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(counts["cycles:uk"], "cycles")
}
