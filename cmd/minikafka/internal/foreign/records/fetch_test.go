package records_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/records"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
	"github.com/minikafka/minikafka/protocol/record"
)

// firstBatch fetches one batch of orders-0, by the leaders that were there before a change.
func firstBatch(f labtest.Fixture, from reading.Span, change func()) (batch record.Batch, aborted, open bool) {
	cluster, err := foreign.Flags{BootstrapServer: f.Addrs()[0]}.Connect(f.Ctx)
	f.Must(err)
	defer cluster.Close()
	source, err := records.NewSource(cluster)
	f.Must(err)
	defer source.Close()
	topic, err := source.Topic(f.Ctx, "orders")
	f.Must(err)
	change()
	fetched, err := source.Fetch(f.Ctx, topic, from, 1)
	f.Must(err)
	batch, _, err = record.Cut(fetched.Batches)
	f.Must(err)
	aborted, open = fetched.Fate(batch)
	return batch, aborted, open
}

func TestAFetchGoesOnAfterRetentionAndAnErrorThatPasses(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	f.Put("orders", "a=1", "b=2", "c=3")
	batch, _, _ := firstBatch(f, reading.Span{End: 3}, func() {
		var offsets kadm.Offsets
		offsets.AddOffset("orders", 0, 2, -1)
		f.Must(labtest.ErrorOf(f.Admin().DeleteRecords(f.Ctx, offsets)))
		f.Inject(lab.Fault{API: "Fetch", Error: "NOT_LEADER_OR_FOLLOWER", Count: 1})
	})
	labtest.Same(t, "the offset", batch.BaseOffset(), 2)
	f.Hits(1)
}

func TestAMarkerIsFoundBeyondTheFetchBehindAnOpenTransaction(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	stuck, other := f.Client(kgo.TransactionalID("a"), kgo.TransactionTimeout(time.Minute)), f.Client(kgo.TransactionalID("b"))
	for _, c := range []*kgo.Client{stuck, other} {
		f.Must(c.BeginTransaction())
		f.Must(f.Send(c, "orders", "x"))
	}
	f.Put("orders", "a=1")
	f.Must(other.EndTransaction(f.Ctx, kgo.TryAbort))
	f.Must(other.BeginTransaction())
	f.Must(f.Send(other, "orders", "after the marker"))
	for offset, want := range [][2]bool{{false, true}, {true, false}, {false, false}} {
		_, aborted, open := firstBatch(f, reading.Span{Start: record.Offset(offset), End: 3}, func() {})
		labtest.Same(t, "aborted and open", [2]bool{aborted, open}, want)
	}
}
