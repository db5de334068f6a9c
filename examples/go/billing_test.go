package orders_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

// The common test: put data in, wait until the application is done, and look at what came out.
func TestEveryOrderGetsAnInvoice(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Fixtures: "testdata", Topics: []lab.Topic{{Name: "invoices"}}})
	startBilling(t, c)

	must(t, c.Wait(t.Context(), lab.Condition{Group: "billing", CaughtUp: true})) // At its timeout, the error says why.

	invoiced := ""
	for r, err := range c.Consume(t.Context(), "invoices", lab.Selection{}) {
		must(t, err)
		invoiced += string(r.Key)
	}
	if invoiced != "78" {
		t.Fatalf("the invoices are for the orders %q, want 7 and 8", invoiced)
	}
}

// startBilling runs the application, which commits an order once it has written its invoice.
func startBilling(t *testing.T, c *lab.Cluster) {
	client := connect(t, c, kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
	go func() {
		for ctx := t.Context(); ctx.Err() == nil; {
			client.PollFetches(ctx).EachRecord(func(order *kgo.Record) {
				if client.ProduceSync(ctx, &kgo.Record{Topic: "invoices", Key: order.Key}).FirstErr() == nil {
					_ = client.CommitRecords(ctx, order) // If this fails, the order comes again.
				}
			})
		}
	}()
}
