package main

import (
	"context"
	"os"
)

// awaitParent returns true once the process that started this one has ended, and false if ctx ends first.
func awaitParent(ctx context.Context, parent int) bool {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if p, err := os.FindProcess(parent); err == nil {
			_, _ = p.Wait() // Windows lets any process wait for another.
		}
	}()
	select {
	case <-ended:
		return true
	case <-ctx.Done():
		return false
	}
}
