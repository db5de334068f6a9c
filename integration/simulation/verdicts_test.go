package simulation

// These histories check what the lab tells a test. The test plays a group by hand, and so knows at each step what it
// has been acknowledged and what it has committed.

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/internal/testkit/evidence"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

type place struct {
	topic     string
	partition int32
}

var inputs = []place{{"a", 0}, {"a", 1}, {"b", 0}}

// application is the group "g" with its producers, and the truth about them.
type application struct {
	*lab.Cluster
	t      *testing.T
	random *rand.Rand

	quick, processor, stranger *kgo.Client // With acks=1; the group's own transactions; somebody else's.

	acknowledged, committed map[place]int64 // The offset after the last record.
	covered                 map[string]bool // The topics that the group subscribes to, did, or commits in.
	outputs                 int             // The records of the transactions that have committed offsets.
	member                  *kmsg.JoinGroupResponse
	lagging                 bool
	strangerIsOpen          bool
}

func TestHistoriesOfVerdicts(t *testing.T) {
	forSeeds(t, setting(t, "SIM_SEED", 1), setting(t, "SIM_HISTORIES", 4), simulateVerdicts)
}

func simulateVerdicts(t *testing.T, seed uint64) {
	a := newApplication(t, seed)
	steps := []func(){a.write, a.write, a.commit, a.commit, a.process, a.joinOrCrash, a.lagOrHeal, a.openOrEnd, a.catchUp}
	for range 40 {
		steps[a.random.IntN(len(steps))]()
		a.checkWait()
		a.checkReasons()
	}
}

func newApplication(t *testing.T, seed uint64) *application {
	a := &application{
		t: t, random: rand.New(rand.NewPCG(seed, 2)),
		acknowledged: map[place]int64{}, committed: map[place]int64{}, covered: map[string]bool{},
	}
	dir := evidence.Dir(t)
	logger := logging.New(evidence.Log(t, filepath.Join(dir, "brokers.log")), slog.LevelInfo)
	// The coordinators have no followers, so they go on while a node lags.
	a.Cluster = lab.New(t, lab.Options{Brokers: 3, Logger: logger, Trace: true, Settings: map[string]string{
		"offsets.topic.replication.factor": "1", "offsets.topic.num.partitions": "1", "replica.lag.time.max.ms": "600000",
		"transaction.state.log.replication.factor": "1", "transaction.state.log.min.isr": "1",
	}, Topics: []lab.Topic{
		{Name: "a", Partitions: 2, ReplicationFactor: 3}, {Name: "b", ReplicationFactor: 3}, {Name: "out", ReplicationFactor: 3},
	}})
	t.Cleanup(func() { labtest.SaveEvidence(t, a.Cluster, dir) })
	a.quick = a.client(kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	a.processor = a.client(kgo.TransactionalID("processor"))
	a.stranger = a.client(kgo.TransactionalID("stranger"))
	return a
}

func (a *application) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *application) client(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(a.Addrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.RetryBackoffFn(func(int) time.Duration { return 5 * time.Millisecond }))...)
	a.must(err)
	a.t.Cleanup(client.Close)
	return client
}

func (a *application) send(client *kgo.Client, to place) int64 {
	r := &kgo.Record{Topic: to.topic, Partition: to.partition}
	a.must(client.ProduceSync(a.t.Context(), r).FirstErr())
	return r.Offset + 1
}

func (a *application) anyInput() place { return inputs[a.random.IntN(len(inputs))] }

func (a *application) write() {
	to := a.anyInput()
	a.acknowledged[to] = a.send(a.quick, to)
}

func (a *application) commit() { a.commitIn(a.anyInput()) }

func (a *application) commitIn(p place) {
	if a.lagging { // A consumer cannot read what is not replicated.
		return
	}
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group = "g"
	if a.member != nil {
		req.MemberID, req.Generation = a.member.MemberID, a.member.Generation
	}
	described, err := a.quick.Request(a.t.Context(), &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &p.topic}}})
	a.must(err)
	req.Topics = []kmsg.OffsetCommitRequestTopic{{
		Topic: p.topic, TopicID: described.(*kmsg.MetadataResponse).Topics[0].TopicID,
		Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: p.partition, Offset: a.acknowledged[p], LeaderEpoch: -1}},
	}}
	resp, err := req.RequestWith(a.t.Context(), a.quick)
	a.must(err)
	a.must(kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode))
	a.committed[p] = a.acknowledged[p]
	a.covered[p.topic] = true
}

// process commits in a transaction that also writes a record. A follower may begin to lag just before its markers.
func (a *application) process() {
	if a.lagging {
		return
	}
	ctx, p := a.t.Context(), a.anyInput()
	a.must(a.processor.BeginTransaction())
	a.send(a.processor, place{"out", 0})
	id, epoch, err := a.processor.ProducerID(ctx)
	a.must(err)
	described, err := a.quick.Request(ctx, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &p.topic}}})
	a.must(err)
	resp, err := (&kmsg.TxnOffsetCommitRequest{
		TransactionalID: "processor", Group: "g", ProducerID: id, ProducerEpoch: epoch, Generation: -1,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{
			Topic: p.topic, TopicID: described.(*kmsg.MetadataResponse).Topics[0].TopicID,
			Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Partition: p.partition, Offset: a.acknowledged[p], LeaderEpoch: -1}},
		}},
	}).RequestWith(ctx, a.processor)
	a.must(err)
	a.must(kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode))
	if a.random.IntN(2) == 0 {
		a.lagOrHeal()
	}
	a.must(a.processor.EndTransaction(ctx, kgo.TryCommit))
	for isCommitted := false; !isCommitted; { // The marker of the offsets follows the answer.
		g, err := a.Group(ctx, "g")
		a.must(err)
		isCommitted = slices.ContainsFunc(g.Partitions, func(row lab.GroupPartition) bool {
			return place{row.Topic, row.Partition} == p && row.Committed != nil && *row.Committed == a.acknowledged[p]
		})
	}
	if a.committed[p] < a.acknowledged[p] { // Otherwise no record was waiting for this transaction.
		a.outputs = a.countOutputs(false)
	}
	a.committed[p] = a.acknowledged[p]
	a.covered[p.topic] = true
}

func (a *application) countOutputs(onlyVisible bool) (count int) {
	for r, err := range a.Consume(a.t.Context(), "out", lab.Selection{Committed: onlyVisible}) {
		a.must(err)
		if r.Key == nil {
			count++
		}
	}
	return count
}

func (a *application) joinOrCrash() {
	ctx := a.t.Context()
	if a.member != nil {
		_, err := a.EvictMember(ctx, "g", "")
		a.must(err)
		a.member = nil
		return
	}
	topic := a.anyInput().topic
	joined, err := (&kmsg.JoinGroupRequest{
		Group: "g", InstanceID: new("one"), SessionTimeoutMillis: 300_000, RebalanceTimeoutMillis: 60_000, ProtocolType: "consumer",
		Protocols: []kmsg.JoinGroupRequestProtocol{{
			Name: "range", Metadata: (&kmsg.ConsumerMemberMetadata{Topics: []string{topic}}).AppendTo(nil),
		}},
	}).RequestWith(ctx, a.quick)
	a.must(err)
	synced, err := (&kmsg.SyncGroupRequest{
		Group: "g", Generation: joined.Generation, MemberID: joined.MemberID,
		ProtocolType: joined.ProtocolType, Protocol: joined.Protocol,
	}).RequestWith(ctx, a.quick)
	a.must(err)
	a.must(kerr.ErrorForCode(synced.ErrorCode))
	a.member = joined
	a.covered[topic] = true
}

func (a *application) lagOrHeal() {
	for id := range int32(3) {
		a.must(a.Node(id + 1).Heal(a.t.Context()))
	}
	a.lagging = !a.lagging
	if a.lagging {
		a.must(a.Node(1 + a.random.Int32N(3)).Lag(a.t.Context()))
	}
}

// openOrEnd has another application's transaction hide what follows it in the output.
func (a *application) openOrEnd() {
	switch {
	case a.lagging:
		return
	case a.strangerIsOpen:
		a.must(a.stranger.EndTransaction(a.t.Context(), a.random.IntN(2) == 0))
	default:
		a.must(a.stranger.BeginTransaction())
		a.must(a.stranger.ProduceSync(a.t.Context(), &kgo.Record{Topic: "out", Key: []byte("other")}).FirstErr())
	}
	a.strangerIsOpen = !a.strangerIsOpen
}

// catchUp removes all that could hold a wait back, so that it must return.
func (a *application) catchUp() {
	if a.lagging {
		a.lagOrHeal()
	}
	if a.strangerIsOpen {
		a.openOrEnd()
	}
	for _, p := range inputs {
		a.commitIn(p)
	}
	if err := a.Wait(a.t.Context(), lab.Condition{Group: "g", CaughtUp: true}); err != nil {
		a.t.Fatalf("%sa group that has committed everything is not caught up: %v", violation, err)
	}
}

// whyNotDone is the truth.
func (a *application) whyNotDone() string {
	for _, p := range inputs {
		if a.covered[p.topic] && a.committed[p] < a.acknowledged[p] {
			return fmt.Sprintf("%v is committed up to %d of %d", p, a.committed[p], a.acknowledged[p])
		}
	}
	if visible := a.countOutputs(true); visible < a.outputs {
		return fmt.Sprintf("%d of %d outputs are visible", visible, a.outputs)
	}
	return ""
}

func (a *application) checkWait() {
	err := a.Wait(a.t.Context(), lab.Condition{Group: "g", CaughtUp: true, Timeout: lab.Duration(time.Millisecond)})
	if err != nil && !errors.Is(err, lab.ErrTimeout) {
		a.t.Fatal(err)
	}
	if why := a.whyNotDone(); err == nil && why != "" {
		a.t.Fatalf("%sthe wait returned, and %s", violation, why)
	}
}

func (a *application) checkReasons() {
	explained, err := a.ExplainGroup(a.t.Context(), "g")
	a.must(err)
	isBehind := slices.ContainsFunc(inputs, func(p place) bool { return a.covered[p.topic] && a.committed[p] < a.acknowledged[p] })
	truths := map[lab.ReasonCode]bool{
		lab.ReasonCaughtUp: a.whyNotDone() == "", lab.ReasonNoSuchGroup: len(a.covered) == 0, lab.ReasonNoMembers: a.member == nil,
		lab.ReasonIdleMember: a.member != nil, lab.ReasonFrequentRebalances: true, // The member is given nothing, and often crashes.
		lab.ReasonNoReader: isBehind, lab.ReasonNotReplicated: a.lagging && isBehind,
		lab.ReasonOutputHidden: a.lagging || a.strangerIsOpen,
	}
	for _, r := range explained.Reasons {
		if !truths[r.Code] {
			a.t.Fatalf("%sthis reason is not true: %s: %s", violation, r.Code, r.Text)
		}
	}
}
