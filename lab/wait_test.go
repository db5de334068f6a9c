package lab_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

func TestWaitReturnsWhenTheApplicationIsDoneAndOtherwiseSaysWhy(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:2:3")
	fails := func(c lab.Condition, words ...string) {
		t.Helper()
		c.Timeout = lab.Duration(time.Millisecond)
		f.fails(f.Wait(f.ctx, c), lab.ErrTimeout, words...)
	}
	caughtUp := lab.Condition{Group: "billing", CaughtUp: true}
	fails(caughtUp, "does not exist", "\nno-such-group: ")
	done := make(chan error, 1)
	f.put("orders", "a=1")
	go func() { done <- f.Wait(f.ctx, caughtUp) }()

	consumer := f.client(kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
	f.must(f.Wait(f.ctx, lab.Condition{Group: "billing", Members: new(1)}))
	fails(lab.Condition{Group: "billing", Members: new(2)}, "has 1 member, not 2")
	read := f.next(consumer)
	fails(caughtUp, "is not caught up")
	same(t, "waits that have ended", len(done), 0)
	f.must(consumer.CommitRecords(f.ctx, read))
	f.must(<-done)
	consumer.Close()
	f.must(f.Wait(f.ctx, lab.Condition{Group: "billing", Members: new(0)}))

	producer := f.client(kgo.TransactionalID("t"))
	f.must(producer.BeginTransaction())
	f.must(f.send(producer, "orders", "undecided"))
	two := lab.Condition{Topic: "orders", Records: 2}
	fails(two, "1 of 2 records", "\nopen-transaction: ")
	go func() { done <- f.Wait(f.ctx, two) }()
	f.must(producer.EndTransaction(f.ctx, kgo.TryCommit))
	f.must(<-done)

	for _, c := range []lab.Condition{{}, {Group: "g"}, {CaughtUp: true}, {Topic: "orders"}, {Group: "g", Members: new(-1)}} {
		f.fails(f.Wait(f.ctx, c), lab.ErrInvalid)
	}
}

func TestAWaitRemembersWhatMembersSubscribedToOverARestart(t *testing.T) {
	t.Parallel()
	for name, protocol := range map[string][]kgo.Opt{
		"classic":  {kgo.Balancers(kgo.RangeBalancer())},
		"consumer": {kgo.ServerSideBalancer(), kgo.ConsumeRegex()},
	} {
		t.Run(name, func(t *testing.T) {
			o := lab.Options{Dir: t.TempDir()}
			f := start(t, o, "aa", "bb:2")
			f.put("aa", "k=1")
			reader := f.member("reader", "aa", append(protocol, kgo.ConsumeTopics("aa", "bb"))...)
			f.must(reader.CommitRecords(f.ctx, f.next(reader)))
			whole := lab.Condition{Group: "g", CaughtUp: true}
			f.must(f.Wait(f.ctx, whole))
			reader.Close()
			f.put("bb", "k=2")
			whole.Timeout = lab.Duration(time.Millisecond)
			for range 2 {
				f.must(f.Wait(f.ctx, lab.Condition{Group: "g", CaughtUp: true, Topic: "aa"}))
				f.must(f.Wait(f.ctx, lab.Condition{Group: "g", CaughtUp: true, Topic: "bb", Partition: new(int32(1))}))
				f.fails(f.Wait(f.ctx, whole), lab.ErrTimeout, "nothing was committed in bb-0")
				f.must(f.Close())
				f = open(t, o)
			}
		})
	}
}
