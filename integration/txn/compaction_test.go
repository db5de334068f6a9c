//go:build unix

package txn

import (
	"fmt"
	"testing"
	"time"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestCompactionDropsAbortedRecordsAndKeepsTheValuesTheyWouldReplace(t *testing.T) {
	e := shared(t)
	topic, p := e.Topic(1, 1, "cleanup.policy=compact", "min.cleanable.dirty.ratio=0", smallSegments), newProducer(e)
	plain(e, topic, "k=old")
	p.write(topic, "k=committed")
	p.end(commit)
	p.write(topic, "k=aborted", "only=aborted")
	p.end(abort)
	roll(e, topic)
	eventuallyEqual(t, "read_uncommitted", func() string { return uncommitted(e, topic) }, "1:k=committed")
	kit.Equal(t, "read_committed", committed(e, topic, 0), "1:k=committed")
}

func TestCompactionStopsAtTheLastStableOffset(t *testing.T) {
	e := shared(t)
	topic, p := e.Topic(1, 1, "cleanup.policy=compact", "min.cleanable.dirty.ratio=0", smallSegments), newProducer(e)
	plain(e, topic, "k=1", "k=2")
	roll(e, topic)
	p.write(topic, "k=open")
	plain(e, topic, "j=1", "j=2")
	roll(e, topic)

	const untouched = "1:k=2 4:k=open 5:j=1 6:j=2"
	eventuallyEqual(t, "records", func() string { return uncommitted(e, topic) }, untouched)
	kit.Throughout(t, 2*time.Second, func() error {
		if got := uncommitted(e, topic); got != untouched {
			return fmt.Errorf("with the transaction open the log became %q", got)
		}
		return nil
	})
	p.end(commit)
	roll(e, topic)
	eventuallyEqual(t, "records after the commit", func() string { return uncommitted(e, topic) }, "4:k=open 6:j=2")
}
