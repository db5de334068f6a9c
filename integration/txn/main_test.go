//go:build unix

// Package txn tests transactions. Tests named TestTransactionV2 use the protocol of KIP-890; the rest use the one before it.
package txn

import (
	"testing"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

var options = cluster.Options{Props: map[string]string{
	"transaction.abort.timed.out.transaction.cleanup.interval.ms": "200",
	"log.cleaner.backoff.ms":    "100",
	"log.initial.task.delay.ms": "100",
}}

func TestMain(m *testing.M) { kit.Main(m, options) }

// shared makes the test parallel and returns the package's cluster.
func shared(t *testing.T) *kit.Env {
	t.Parallel()
	return kit.Shared(t)
}
