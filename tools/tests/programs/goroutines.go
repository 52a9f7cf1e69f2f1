// SPDX-License-Identifier: GPL-2.0

// Calls for --span function: whose stacks grow and move, whose goroutines change
// threads, and which panic. For each that returns, it prints the microseconds
// that it took at least and at most.
package main

import (
	"fmt"
	"sync"
	"time"
)

//go:noinline
func deepen(depth int) byte {
	var room [512]byte

	if depth > 0 {
		room[depth%len(room)] = deepen(depth - 1)
	}
	return room[1]
}

//go:noinline
func handle(job int) byte {
	var room [4096]byte

	room[job] = deepen(200)
	if job%10 == 9 {
		panic("no stock")
	}
	time.Sleep(time.Duration(20+job) * time.Millisecond)
	return room[job/2]
}

func main() {
	var group sync.WaitGroup

	for job := 0; job < 40; job++ {
		group.Add(1)
		go func(job int) {
			defer group.Done()
			defer func() { recover() }()
			start := time.Now()
			handle(job)
			fmt.Println(20000+1000*job, time.Since(start).Microseconds()+1)
		}(job)
	}
	group.Wait()
}
