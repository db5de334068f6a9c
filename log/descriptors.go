package log

import (
	"time"

	"github.com/minikafka/minikafka/internal/disk"
)

const (
	// A step that waits for a descriptor tries this often, and this many more times once the store is stopping.
	descriptorRetryDelay  = 20 * time.Millisecond
	descriptorLastRetries = 100
)

// maxOpenFiles is how many segment files the whole process keeps open between uses. Any beyond are opened for each
// use. Most descriptors are left for connections, and for the program that embeds the broker.
func maxOpenFiles() int { return min(disk.MaxDescriptors()/4, 4096) }

// retryForDescriptor repeats a step for as long as it fails for want of a descriptor. It is for the middle of a change
// to several files, where giving up would take the log offline. The step must be safe to repeat.
func (s *Store) retryForDescriptor(step func() error) error {
	for left := descriptorLastRetries; ; time.Sleep(descriptorRetryDelay) {
		err := step()
		if s.stopping.Err() != nil {
			left--
		}
		if !disk.IsOutOfDescriptors(err) || left == 0 {
			return err
		}
	}
}

// syncFolder makes the names in the log's folder durable.
func (l *Log) syncFolder() error {
	return l.store.retryForDescriptor(func() error { return l.fs().SyncDir(l.path) })
}
