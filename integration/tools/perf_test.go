//go:build unix && long

package tools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

// These check that the benchmarks run and move every record, not how fast.

func TestPerfTestsWriteAndReadEveryRecord(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic := e.Topic(3, 1)
	out := script.Run(e, "kafka-producer-perf-test.sh --topic %s --num-records 20000 --record-size 500 --throughput -1", topic)
	script.Mentions(t, out, "20000 records sent")
	kit.Equal(t, "records stored", len(script.Committed(e, topic)), 20000)

	lines := script.Lines(script.Run(e, "kafka-consumer-perf-test.sh --topic %s --num-records 20000 --timeout 60000", topic))
	script.Mentions(t, strings.Join(lines, "\n"), ", 9.5367, ", ", 20000, ") // MiB and records.
}

// A broker that answers these writes puts the Java producer's responses out of step.
func TestProducerPerfTestRunsWithoutAcknowledgements(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic := e.Topic(1, 1)
	out := script.Run(e, "kafka-producer-perf-test.sh --topic %s --num-records 10 --record-size 100 --throughput 10 "+
		"--command-property acks=0", topic)
	script.Mentions(t, out, "10 records sent")
	kit.Eventually(t, func() error {
		if end := e.ListOffset(1, topic, -1).Offset; end != 10 {
			return fmt.Errorf("the log ends at %d, want 10", end)
		}
		return nil
	})
}

// The script itself checks that each poll returns exactly the record just sent.
func TestEndToEndLatencyGetsBackEachRecordItSends(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic := e.Topic(2, 1)
	out := script.Run(e, "kafka-e2e-latency.sh --topic %s --num-records 200 --producer-acks all --record-size 100", topic)
	script.Mentions(t, out, "Avg latency: ")
	kit.Equal(t, "records stored", len(script.Committed(e, topic)), 200)
}
