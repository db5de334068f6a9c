//go:build unix

// Package storage checks segments, retention, compaction and recovery on one node, through the protocol and on disk.
//
// Tests that restart their broker have one of their own and run first. The rest share one and run side by side.
package storage

import (
	"flag"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "12") // They mostly wait. -parallel still overrides this.
	kit.Main(m, eager())
}
