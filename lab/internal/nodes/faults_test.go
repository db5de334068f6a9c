package nodes_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func awaitHit(f labtest.Fixture) {
	f.T.Helper()
	for f.Faults()[0].Hits == 0 {
		select {
		case <-f.Ctx.Done():
			f.T.Fatal("the fault never hit")
		case <-time.After(time.Millisecond):
		}
	}
}

func TestAClientRetriesPastACountedError(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	f.Inject(lab.Fault{API: "produce", Topic: "orders", Error: "NOT_LEADER_OR_FOLLOWER", Count: 2})
	f.Must(f.Send(f.Client(), "orders", "a"))
	f.Holds("orders", "a")
	labtest.Same(t, "faults", f.Faults(),
		[]lab.Fault{{API: "Produce", Topic: "orders", Error: "NOT_LEADER_OR_FOLLOWER", Count: 2, ID: 1, Hits: 2}})
}

func TestAnErrorReplacesTheWorkOnTheMatchingPartitionAlone(t *testing.T) {
	t.Parallel()
	for _, brokers := range []int{1, 2} {
		t.Run(fmt.Sprint(brokers), func(t *testing.T) {
			f := labtest.Start(t, lab.Options{Brokers: brokers}, fmt.Sprint("orders:3:", brokers), "payments:2")
			f.Inject(lab.Fault{API: "Produce", Topic: "orders", Partition: new(int32(1)), Error: "INVALID_RECORD"})
			var records []*kgo.Record
			for i := range int32(3) {
				records = append(records, &kgo.Record{Topic: "orders", Partition: i, Value: fmt.Append(nil, i)})
			}
			records = append(records, &kgo.Record{Topic: "payments", Partition: 1})
			for _, r := range f.Client(kgo.ProducerLinger(20*time.Millisecond)).ProduceSync(f.Ctx, records...) {
				labtest.Same(t, "refused", errors.Is(r.Err, kerr.InvalidRecord), r.Record == records[1])
			}
			f.Holds("orders", "0 2")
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
			f := labtest.Start(t, lab.Options{Brokers: 2}, "orders:1:2")
			f.Inject(lab.Fault{API: "Produce", Drop: c.drop, Count: 1})
			f.Must(f.Send(f.Client(c.opts...), "orders", "a"))
			f.Holds("orders", c.want)
			f.Hits(1)
		})
	}
}

func TestADelayComesBeforeTheWork(t *testing.T) {
	const delay = 100 * time.Millisecond
	f := labtest.Start(t, lab.Options{}, "orders")
	f.Inject(lab.Fault{API: "Produce", Delay: lab.Duration(delay), Error: "INVALID_RECORD"})
	began := time.Now()
	f.Fails(f.Send(f.Once(), "orders", "a"), kerr.InvalidRecord)
	if took := time.Since(began); took < delay {
		t.Errorf("the answer came after %v", took)
	}
}

func TestClearingFaultsReleasesADelayedRequest(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	f.Inject(lab.Fault{API: "Produce", Delay: lab.Duration(time.Hour)})
	producer, sent := f.Once(kgo.ProduceRequestTimeout(time.Hour)), make(chan error)
	go func() { sent <- f.Send(producer, "orders", "a") }()
	awaitHit(f)
	f.Holds("orders", "")
	f.ClearFaults()
	f.Must(<-sent)
	f.Hits()
}

func TestAFetchFaultReachesAConsumerThatWaitsInASession(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders", "payments")
	consumer := f.Client(kgo.ConsumeTopics("orders", "payments"), kgo.FetchMaxWait(time.Minute))
	for range 3 {
		f.Put("orders", "k=warm")
		f.Next(consumer)
	}
	f.Inject(lab.Fault{API: "Fetch", Topic: "orders", Error: "TOPIC_AUTHORIZATION_FAILED"})
	f.Put("payments", "k=spared")
	for spared, refused := false, false; !spared || !refused; {
		fetches := consumer.PollFetches(f.Ctx)
		f.Must(f.Ctx.Err())
		for _, e := range fetches.Errors() {
			labtest.Same(t, "the topic that failed", e.Topic, "orders")
			refused = errors.Is(e.Err, kerr.TopicAuthorizationFailed)
		}
		spared = spared || fetches.NumRecords() > 0
	}
}

func TestAConsumerLosesNothingToFetchFaults(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	consumer := f.Client(kgo.ConsumeTopics("orders"), kgo.FetchMaxWait(time.Minute))
	for i, fault := range []lab.Fault{
		{Error: "NOT_LEADER_OR_FOLLOWER"}, {Error: "FETCH_SESSION_ID_NOT_FOUND"}, {Drop: lab.DropRequest},
		{Drop: lab.DropResponse}, {Delay: lab.Duration(time.Millisecond)},
	} {
		fault.API, fault.Count = "Fetch", 1
		f.Inject(fault)
		awaitHit(f)
		f.Put("orders", "k=v")
		labtest.Same(t, "the offset", f.Next(consumer).Offset, int64(i))
		f.ClearFaults()
	}
}

func TestFaultsSpareTrafficBetweenNodes(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3})
	for _, api := range []string{"Fetch", "CreateTopics", "OffsetForLeaderEpoch", "WriteTxnMarkers"} {
		f.Inject(lab.Fault{API: api, Drop: lab.DropRequest})
	}
	f.Must(f.CreateTopic(f.Ctx, lab.Topic{Name: "orders", ReplicationFactor: 3}))
	producer := f.Client(kgo.TransactionalID("till"))
	f.Must(errors.Join(producer.BeginTransaction(), f.Send(producer, "orders", "a"),
		producer.EndTransaction(f.Ctx, kgo.TryCommit)))
	f.Hits(0, 0, 0, 0)
}

func TestFiltersByClientGroupAndNode(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 2}, "orders")
	f.Inject(lab.Fault{API: "Produce", ClientID: "till", Error: "INVALID_RECORD"})
	f.Fails(f.Send(f.Once(kgo.ClientID("till")), "orders", "a"), kerr.InvalidRecord)
	f.Must(f.Send(f.Once(), "orders", "b"))

	f.Inject(lab.Fault{API: "OffsetCommit", Group: "shop", Error: "GROUP_AUTHORIZATION_FAILED"})
	f.Fails(f.Commit("shop", "orders", 1), kerr.GroupAuthorizationFailed)
	f.Must(f.Commit("audit", "orders", 1))

	f.Inject(lab.Fault{API: "ListGroups", Node: new(int32(2)), Error: "POLICY_VIOLATION"})
	for id, want := range map[int32]int16{1: 0, 2: kerr.PolicyViolation.Code} {
		resp, err := kmsg.NewPtrListGroupsRequest().RequestWith(f.Ctx, through(f, id).SeedBrokers()[0])
		f.Must(err)
		labtest.Same(t, "the error code", resp.ErrorCode, want)
	}
	f.Hits(1, 1, 1)
}

func TestAMetadataFaultHitsOneTopicOfAll(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders", "payments")
	f.Inject(lab.Fault{API: "Metadata", Topic: "orders", Error: "LEADER_NOT_AVAILABLE"})
	resp, err := kmsg.NewPtrMetadataRequest().RequestWith(f.Ctx, f.Client().SeedBrokers()[0])
	f.Must(err)
	codes := map[string]int16{}
	for _, topic := range resp.Topics {
		codes[*topic.Topic] = topic.ErrorCode
	}
	labtest.Same(t, "error codes", codes, map[string]int16{"orders": kerr.LeaderNotAvailable.Code, "payments": 0})
	labtest.Same(t, "brokers", len(resp.Brokers), 1)
}

func TestABadFaultListsTheChoicesAndIsNotAdded(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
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
		f.Fails(labtest.ErrorOf(f.AddFault(fault)), lab.ErrInvalid, want)
	}
	for want, fault := range map[string]lab.Fault{
		"from orders": {API: "Produce", Drop: drop, Topic: "order"},
		"from 0 to 0": {API: "Produce", Drop: drop, Topic: "orders", Partition: new(int32(1))},
		"from 1":      {API: "Produce", Drop: drop, Node: new(int32(2))},
	} {
		f.Fails(labtest.ErrorOf(f.AddFault(fault)), lab.ErrNotFound, want)
	}
	f.Hits()
}

func TestAMisspeltNameGetsAShortAnswerWithWhatWasMeant(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	for want, fault := range map[string]lab.Fault{
		`did you mean "NOT_ENOUGH_REPLICAS"`: {API: "Produce", Error: "NOT_ENOUGH_REPLICA"},
		"from NOT_LEADER_OR_FOLLOWER":        {API: "Produce", Error: "NotLeaderOrFollowerException"},
		`did you mean "Fetch"`:               {API: "Fecth", Drop: lab.DropRequest},
		`did you mean "orders"`:              {API: " Fetch ", Drop: lab.DropRequest, Topic: "odrers"},
	} {
		if _, err := f.AddFault(fault); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 400 {
			t.Errorf("got %v, want a line with %s", err, want)
		}
	}
}
