package lab_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/lab"
)

func (f fixture) inject(fault lab.Fault) {
	f.t.Helper()
	f.must(errorOf(f.AddFault(fault)))
}

func (f fixture) hits(want ...int) {
	f.t.Helper()
	var got []int
	for _, fault := range f.Faults() {
		got = append(got, fault.Hits)
	}
	same(f.t, "hits", got, want)
}

func (f fixture) awaitHit() {
	f.t.Helper()
	for f.Faults()[0].Hits == 0 {
		select {
		case <-f.ctx.Done():
			f.t.Fatal("the fault never hit")
		case <-time.After(time.Millisecond):
		}
	}
}

func TestAClientRetriesPastACountedError(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	f.inject(lab.Fault{API: "produce", Topic: "orders", Error: "NOT_LEADER_OR_FOLLOWER", Count: 2})
	f.must(f.send(f.client(), "orders", "a"))
	f.holds("orders", "a")
	same(t, "faults", f.Faults(),
		[]lab.Fault{{API: "Produce", Topic: "orders", Error: "NOT_LEADER_OR_FOLLOWER", Count: 2, ID: 1, Hits: 2}})
}

func TestAnErrorReplacesTheWorkOnTheMatchingPartitionAlone(t *testing.T) {
	t.Parallel()
	for _, brokers := range []int{1, 2} {
		t.Run(fmt.Sprint(brokers), func(t *testing.T) {
			f := start(t, lab.Options{Brokers: brokers}, fmt.Sprint("orders:3:", brokers), "payments:2")
			f.inject(lab.Fault{API: "Produce", Topic: "orders", Partition: new(int32(1)), Error: "INVALID_RECORD"})
			var records []*kgo.Record
			for i := range int32(3) {
				records = append(records, &kgo.Record{Topic: "orders", Partition: i, Value: fmt.Append(nil, i)})
			}
			records = append(records, &kgo.Record{Topic: "payments", Partition: 1})
			for _, r := range f.client(kgo.ProducerLinger(20*time.Millisecond)).ProduceSync(f.ctx, records...) {
				same(t, "refused", errors.Is(r.Err, kerr.InvalidRecord), r.Record == records[1])
			}
			f.holds("orders", "0 2")
		})
	}
}

func TestDropsAndWhatAClientMakesOfThem(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		drop, want string
		opts       []kgo.Opt
	}{
		"request":              {lab.DropRequest, "a", []kgo.Opt{kgo.DisableIdempotentWrite()}},
		"response":             {lab.DropResponse, "a a", []kgo.Opt{kgo.DisableIdempotentWrite()}},
		"response, idempotent": {lab.DropResponse, "a", nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, lab.Options{Brokers: 2}, "orders:1:2")
			f.inject(lab.Fault{API: "Produce", Drop: c.drop, Count: 1})
			f.must(f.send(f.client(c.opts...), "orders", "a"))
			f.holds("orders", c.want)
			f.hits(1)
		})
	}
}

func TestADelayComesBeforeTheWork(t *testing.T) {
	const delay = 100 * time.Millisecond
	f := start(t, lab.Options{}, "orders")
	f.inject(lab.Fault{API: "Produce", Delay: lab.Duration(delay), Error: "INVALID_RECORD"})
	began := time.Now()
	f.fails(f.send(f.once(), "orders", "a"), kerr.InvalidRecord)
	if took := time.Since(began); took < delay {
		t.Errorf("the answer came after %v", took)
	}
}

func TestClearingFaultsReleasesADelayedRequest(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	f.inject(lab.Fault{API: "Produce", Delay: lab.Duration(time.Hour)})
	producer, sent := f.once(kgo.ProduceRequestTimeout(time.Hour)), make(chan error)
	go func() { sent <- f.send(producer, "orders", "a") }()
	f.awaitHit()
	f.holds("orders", "")
	f.ClearFaults()
	f.must(<-sent)
	f.hits()
}

func TestAFetchFaultReachesAConsumerThatWaitsInASession(t *testing.T) {
	f := start(t, lab.Options{}, "orders", "payments")
	consumer := f.client(kgo.ConsumeTopics("orders", "payments"), kgo.FetchMaxWait(time.Minute))
	for range 3 {
		f.put("orders", "k=warm")
		f.next(consumer)
	}
	f.inject(lab.Fault{API: "Fetch", Topic: "orders", Error: "TOPIC_AUTHORIZATION_FAILED"})
	f.put("payments", "k=spared")
	for spared, refused := false, false; !spared || !refused; {
		fetches := consumer.PollFetches(f.ctx)
		f.must(f.ctx.Err())
		for _, e := range fetches.Errors() {
			same(t, "the topic that failed", e.Topic, "orders")
			refused = errors.Is(e.Err, kerr.TopicAuthorizationFailed)
		}
		spared = spared || fetches.NumRecords() > 0
	}
}

func TestAConsumerLosesNothingToFetchFaults(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	consumer := f.client(kgo.ConsumeTopics("orders"), kgo.FetchMaxWait(time.Minute))
	for i, fault := range []lab.Fault{
		{Error: "NOT_LEADER_OR_FOLLOWER"}, {Error: "FETCH_SESSION_ID_NOT_FOUND"}, {Drop: lab.DropRequest},
		{Drop: lab.DropResponse}, {Delay: lab.Duration(time.Millisecond)},
	} {
		fault.API, fault.Count = "Fetch", 1
		f.inject(fault)
		f.awaitHit()
		f.put("orders", "k=v")
		same(t, "the offset", f.next(consumer).Offset, int64(i))
		f.ClearFaults()
	}
}

func TestFaultsSpareTrafficBetweenNodes(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3})
	for _, api := range []string{"Fetch", "CreateTopics", "OffsetForLeaderEpoch", "WriteTxnMarkers"} {
		f.inject(lab.Fault{API: api, Drop: lab.DropRequest})
	}
	f.must(f.CreateTopic(f.ctx, lab.Topic{Name: "orders", ReplicationFactor: 3}))
	producer := f.client(kgo.TransactionalID("till"))
	f.must(errors.Join(producer.BeginTransaction(), f.send(producer, "orders", "a"),
		producer.EndTransaction(f.ctx, kgo.TryCommit)))
	f.hits(0, 0, 0, 0)
}

func TestFiltersByClientGroupAndNode(t *testing.T) {
	f := start(t, lab.Options{Brokers: 2}, "orders")
	f.inject(lab.Fault{API: "Produce", ClientID: "till", Error: "INVALID_RECORD"})
	f.fails(f.send(f.once(kgo.ClientID("till")), "orders", "a"), kerr.InvalidRecord)
	f.must(f.send(f.once(), "orders", "b"))

	f.inject(lab.Fault{API: "OffsetCommit", Group: "shop", Error: "GROUP_AUTHORIZATION_FAILED"})
	f.fails(f.commit("shop", "orders", 1), kerr.GroupAuthorizationFailed)
	f.must(f.commit("audit", "orders", 1))

	f.inject(lab.Fault{API: "ListGroups", Node: new(int32(2)), Error: "POLICY_VIOLATION"})
	for id, want := range map[int32]int16{1: 0, 2: kerr.PolicyViolation.Code} {
		resp, err := kmsg.NewPtrListGroupsRequest().RequestWith(f.ctx, f.through(id).SeedBrokers()[0])
		f.must(err)
		same(t, "the error code", resp.ErrorCode, want)
	}
	f.hits(1, 1, 1)
}

func TestAMetadataFaultHitsOneTopicOfAll(t *testing.T) {
	f := start(t, lab.Options{}, "orders", "payments")
	f.inject(lab.Fault{API: "Metadata", Topic: "orders", Error: "LEADER_NOT_AVAILABLE"})
	resp, err := kmsg.NewPtrMetadataRequest().RequestWith(f.ctx, f.client().SeedBrokers()[0])
	f.must(err)
	codes := map[string]int16{}
	for _, topic := range resp.Topics {
		codes[*topic.Topic] = topic.ErrorCode
	}
	same(t, "error codes", codes, map[string]int16{"orders": kerr.LeaderNotAvailable.Code, "payments": 0})
	same(t, "brokers", len(resp.Brokers), 1)
}

func TestABadFaultListsTheChoicesAndIsNotAdded(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	const drop = lab.DropRequest
	for want, fault := range map[string]lab.Fault{
		"OffsetCommit":      {API: "Commit", Drop: drop},
		"REQUEST_TIMED_OUT": {API: "Produce", Error: "TIMEOUT"},
		"request, response": {API: "Produce", Drop: "reply"},
		"not both":          {API: "Produce", Drop: drop, Error: "INVALID_RECORD"},
		"does nothing":      {API: "Produce"},
		"negative":          {API: "Produce", Drop: drop, Count: -1},
		"from 0 up":         {API: "Produce", Drop: drop, Partition: new(int32(-1))},
		"picked by group":   {API: "Produce", Drop: drop, Group: "shop"},
	} {
		f.fails(errorOf(f.AddFault(fault)), lab.ErrInvalid, want)
	}
	for want, fault := range map[string]lab.Fault{
		"from orders": {API: "Produce", Drop: drop, Topic: "order"},
		"from 0 to 0": {API: "Produce", Drop: drop, Topic: "orders", Partition: new(int32(1))},
		"from 1":      {API: "Produce", Drop: drop, Node: new(int32(2))},
	} {
		f.fails(errorOf(f.AddFault(fault)), lab.ErrNotFound, want)
	}
	f.hits()
}
