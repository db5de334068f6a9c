package inspect_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestWaitReturnsWhenTheApplicationIsDoneAndOtherwiseSaysWhy(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:2:3")
	fails := func(c lab.Condition, words ...string) {
		t.Helper()
		c.Timeout = lab.Duration(time.Millisecond)
		f.Fails(f.Wait(f.Ctx, c), lab.ErrTimeout, words...)
	}
	caughtUp := lab.Condition{Group: "billing", CaughtUp: true}
	fails(caughtUp, "does not exist", "\nno-such-group: ")
	done := make(chan error, 1)
	f.Put("orders", "a=1")
	go func() { done <- f.Wait(f.Ctx, caughtUp) }()

	consumer := f.Client(kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
	f.Must(f.Wait(f.Ctx, lab.Condition{Group: "billing", Members: new(1)}))
	fails(lab.Condition{Group: "billing", Members: new(2)}, "has 1 member, not 2")
	read := f.Next(consumer)
	fails(caughtUp, "is not caught up")
	fails(lab.Condition{Group: "billing", CaughtUp: true, Topic: "orders", Partition: new(int32(9))}, "has no partition 9")
	labtest.Same(t, "waits that have ended", len(done), 0)
	f.Must(consumer.CommitRecords(f.Ctx, read))
	f.Must(<-done)
	consumer.Close()
	f.Must(f.Wait(f.Ctx, lab.Condition{Group: "billing", Members: new(0)}))

	producer := f.Client(kgo.TransactionalID("t"))
	f.Must(producer.BeginTransaction())
	f.Must(f.Send(producer, "orders", "undecided"))
	two := lab.Condition{Topic: "orders", Records: 2}
	fails(two, "1 of 2 records", "\nopen-transaction: ")
	go func() { done <- f.Wait(f.Ctx, two) }()
	f.Must(producer.EndTransaction(f.Ctx, kgo.TryCommit))
	f.Must(<-done)

	for _, c := range []lab.Condition{{}, {Group: "g"}, {CaughtUp: true}, {Topic: "orders"}, {Group: "g", Members: new(-1)}} {
		f.Fails(f.Wait(f.Ctx, c), lab.ErrInvalid)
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
			f := labtest.Start(t, o, "aa", "bb:2")
			f.Put("aa", "k=1")
			reader := f.Member("reader", "aa", append(protocol, kgo.ConsumeTopics("aa", "bb"))...)
			f.Must(reader.CommitRecords(f.Ctx, f.Next(reader)))
			whole := lab.Condition{Group: "g", CaughtUp: true}
			f.Must(f.Wait(f.Ctx, whole))
			reader.Close()
			f.Put("bb", "k=2")
			whole.Timeout = lab.Duration(time.Millisecond)
			for range 2 {
				f.Must(f.Wait(f.Ctx, lab.Condition{Group: "g", CaughtUp: true, Topic: "aa"}))
				f.Must(f.Wait(f.Ctx, lab.Condition{Group: "g", CaughtUp: true, Topic: "bb", Partition: new(int32(1))}))
				f.Fails(f.Wait(f.Ctx, whole), lab.ErrTimeout, "nothing was committed in bb-0")
				f.Must(f.Close())
				f = labtest.Open(t, o)
			}
		})
	}
}
