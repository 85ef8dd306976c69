// SPDX-License-Identifier: MIT

// Count two events on every CPU, in each of three seconds.
package main

import (
	"log"
	"time"

	"pmuuser"
)

func main() {
	set, err := pmuuser.AttachCPUs("r11:uk,cycles:uk", "")
	for i := 0; i < 3 && err == nil; i++ {
		time.Sleep(time.Second)
		var counts map[string]uint64
		if counts, err = set.Counts(); err == nil {
			log.Println(counts)
			err = set.Reset()
		}
	}
	if err != nil {
		log.Fatal(err)
	}
	set.Close()
}
