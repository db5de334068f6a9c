//go:build unix

package main

import (
	"context"
	"os"
	"time"

	"github.com/minikafka/minikafka/internal/clock"
)

// awaitParent returns true once the process that started this one has ended, and false if ctx ends first.
// It looks now and then, as Linux's own signal for this comes when the parent's thread ends, and not its process.
func awaitParent(ctx context.Context, parent int) bool {
	for os.Getppid() == parent {
		if !clock.Sleep(ctx, 100*time.Millisecond) {
			return false
		}
	}
	return true
}
