//go:build unix

package txn

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestReadCommittedStopsAtAnOpenTransaction(t *testing.T) {
	e := shared(t)
	topic, p := e.Topic(1, 1), newProducer(e)
	plain(e, topic, "before")
	p.write(topic, "open")
	plain(e, topic, "after")

	fetched := fetchCommitted(e, topic, 0)
	kit.Equal(t, "last stable offset", fetched.LastStableOffset, 1)
	kit.Equal(t, "high watermark", fetched.HighWatermark, 3)
	kit.Equal(t, "read_committed", committed(e, topic, 0), "0:before")
	kit.Equal(t, "read_committed from past the stable offset", committed(e, topic, 2), "")
	kit.Equal(t, "read_uncommitted", uncommitted(e, topic), "0:before 1:open 2:after")
	for level, want := range []int64{3, 1} {
		req := kit.ListOffsetsRequest(topic, 0, -1)
		req.IsolationLevel = int8(level)
		kit.Equal(t, fmt.Sprint("latest offset at isolation level ", level), kit.Do[*kmsg.ListOffsetsResponse](e, 1, req).Topics[0].Partitions[0].Offset, want)
	}

	p.end(commit)
	awaitCommitted(e, topic, "0:before 1:open 2:after")
	kit.Equal(t, "last stable offset after the commit", fetchCommitted(e, topic, 0).LastStableOffset, 4)
}

func TestEachTransactionEndsWithOneMarkerInEachOfItsPartitions(t *testing.T) {
	e := shared(t)
	topics, p := []string{e.Topic(1, 1), e.Topic(1, 1)}, newProducer(e)
	for _, outcome := range []bool{commit, abort} {
		for _, topic := range topics {
			p.write(topic, "a", "b")
		}
		p.end(outcome)
	}
	for _, topic := range topics {
		awaitCommitted(e, topic, "0:a 1:b")
		for offset, key := range map[int64]string{2: "\x00\x00\x00\x01", 5: "\x00\x00\x00\x00"} { // Version 0, then 1 for commit or 0 for abort.
			marker := kit.Batches(e.Fetch(1, topic, offset).RecordBatches)[0]
			kit.Equal(t, "marker's offset", marker.FirstOffset, offset)
			kit.Equal(t, "marker's attributes", marker.Attributes, transactional|control)
			kit.Equal(t, "marker's producer", marker.ProducerID, p.id)
			kit.Equal(t, "marker's epoch", marker.ProducerEpoch, p.epoch)
			kit.Equal(t, "marker's records", marker.NumRecords, 1)
			var record kmsg.Record
			kit.Must(t, record.ReadFrom(marker.Records))
			kit.Equal(t, "marker's key", string(record.Key), key)
			kit.Equal(t, "length of its value, a version and a coordinator epoch", len(record.Value), 6)
		}
	}
}

func TestAbortedRecordsStayInTheLogAndFetchListsTheirTransaction(t *testing.T) {
	e := shared(t)
	topic, p := e.Topic(1, 1), newProducer(e)
	plain(e, topic, "plain")
	p.write(topic, "x")
	p.write(topic, "y")
	p.end(abort)
	p.write(topic, "z")
	p.end(commit)

	awaitCommitted(e, topic, "0:plain 4:z")
	kit.Equal(t, "read_uncommitted", uncommitted(e, topic), "0:plain 1:x 2:y 4:z")
	kit.Equal(t, "aborted, from the start", abortedIn(fetchCommitted(e, topic, 0)), fmt.Sprint(p.id, "@1"))
	kit.Equal(t, "aborted, from its middle", abortedIn(fetchCommitted(e, topic, 2)), fmt.Sprint(p.id, "@1"))
	// Listing it here would make clients drop the same producer's committed record.
	kit.Equal(t, "aborted, from past its marker", abortedIn(fetchCommitted(e, topic, 4)), "")
}

func TestLastStableOffsetFollowsTheOldestOfInterleavedTransactions(t *testing.T) {
	e := shared(t)
	topic, a, b, c := e.Topic(1, 1), newProducer(e), newProducer(e), newProducer(e)
	stable := func() int64 { return fetchCommitted(e, topic, 0).LastStableOffset }
	a.write(topic, "a1")
	b.write(topic, "b1")
	c.write(topic, "c1")
	a.write(topic, "a2")

	b.end(commit)
	kit.Equal(t, "stable offset while a is open", stable(), 0)
	a.end(abort)
	eventuallyEqual(t, "stable offset while c is open", stable, 2)
	kit.Equal(t, "read_committed", committed(e, topic, 0), "1:b1")
	c.end(commit)
	eventuallyEqual(t, "stable offset with none open", stable, 7)
	kit.Equal(t, "read_committed", committed(e, topic, 0), "1:b1 2:c1")
}
