//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// The ports for configurations that must name them lie below those that the system hands out, so that nothing takes
// one between its choice and its use. Each is given out once.
var ports = struct {
	sync.Mutex
	next int
}{next: 12_000 + rand.IntN(15_000)}

// freePorts returns the first of a run of free ports.
func freePorts(count int) int {
	ports.Lock()
	defer ports.Unlock()
	for free := 0; free < count; ports.next++ {
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", ports.next)); err == nil {
			l.Close()
			free++
		} else {
			free = 0
		}
	}
	return ports.next - count
}
