// SPDX-License-Identifier: MIT

// Sample this process for a second, and print each stack with its source lines.
package main

import (
	"context"
	"fmt"
	"hash/adler32"
	"log"
	"time"

	"pmuuser/profile"
)

func work(ctx context.Context) {
	for data := make([]byte, 1<<16); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		adler32.Checksum(data)
	}
}

func main() {
	p, err := profile.Start(profile.Options{SourceLines: true})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()

	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	go work(ctx)
	samples, err := p.Record(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, sample := range samples {
		fmt.Println(sample.Weight, sample.Name)
		for _, f := range sample.Stack {
			fmt.Printf("\t%x %s+%#x (%s) %s:%d\n", f.Address, f.Function, f.Offset, f.Object, f.File, f.Line)
		}
	}
}
