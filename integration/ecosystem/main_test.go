//go:build unix && long

// Package ecosystem runs Kafka's own checkers, Kafka Streams and Kafka Connect against one node. It needs a JDK.
package ecosystem

import (
	"testing"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestMain(m *testing.M) {
	kit.Main(m, cluster.Options{Props: map[string]string{
		// LogCompactionTester creates its own topics, and these make the cleaner reach them.
		"log.segment.bytes":               "1048576",
		"log.cleaner.backoff.ms":          "200",
		"log.cleaner.min.cleanable.ratio": "0.01",
	}})
}
