// SPDX-License-Identifier: MIT

// Count the cycles of every goroutine of this process, for a second.
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"pmuuser"
)

func main() {
	set, err := pmuuser.AttachProcess("cycles", os.Getpid())
	if err != nil {
		log.Fatal(err)
	}
	defer set.Close()

	time.Sleep(time.Second)
	counts, err := set.Counts()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(counts["cycles"], "cycles")
}
