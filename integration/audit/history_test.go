//go:build unix

package audit

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/internal/testkit/evidence"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed, of the histories and of the table")
	histories = flag.Uint64("histories", 60, "how many seeded histories to run")
)

const (
	duplicated = "duplicate-write"
	reordered  = "reordered-write"
	lost       = "acknowledged-then-lost"
	skipped    = "skipped-by-commit"
	expired    = "expired-unread"
	scattered  = "key-in-two-partitions"
	abandoned  = "abandoned-transaction"
)

// history is an application that writes to partition 0 of the topic "t", and reads it in the group "g".
type history struct {
	*lab.Cluster
	t      *testing.T
	random *rand.Rand

	allowed, made      map[string]bool // Mistakes, by code.
	restamps, repeats  bool            // How its producer stamps a retry, and whether its records are all equal.
	producer, consumer *cluster.Conn
	sent               int

	records             []int64 // The offsets of those that a consumer should get.
	position, committed int64
	fetchedUpTo         int64
}

func TestEachFindingOfAHistoryIsTrue(t *testing.T) {
	for i := range *histories {
		seed := *firstSeed + i
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			h := newHistory(t, seed)
			steps := []func(){
				h.write, h.write, h.loseReply, h.refuse, h.writeKey, h.transact, h.fetch, h.fetch, h.commit, h.commit,
				h.skip, h.restartConsumer, h.age, h.clear, h.empty,
			}
			for range 40 {
				steps[h.random.IntN(len(steps))]()
				h.findings(false)
			}
			h.abandon()
			if len(h.Addrs()) > 1 {
				h.failOver()
			}
		})
	}
}

func newHistory(t *testing.T, seed uint64) *history {
	random := rand.New(rand.NewPCG(seed, 0))
	brokers := 1
	if seed%6 == 0 {
		brokers = 3
	}
	h := &history{
		t: t, random: random, allowed: map[string]bool{}, made: map[string]bool{},
		restamps: random.IntN(2) == 0, repeats: random.IntN(3) == 0,
	}
	for _, code := range []string{duplicated, reordered, lost, skipped, expired, scattered, abandoned} {
		h.allowed[code] = random.IntN(3) == 0
	}
	dir := evidence.Dir(t)
	logger := logging.New(evidence.Log(t, filepath.Join(dir, "brokers.log")), slog.LevelInfo)
	var err error
	h.Cluster, err = lab.Start(t.Context(), lab.Options{
		Brokers: brokers, Audit: true, Ephemeral: true, Trace: true, Logger: logger,
		Settings: map[string]string{"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "1"},
		Topics: []lab.Topic{
			{Name: "t", ReplicationFactor: int16(brokers), Configs: map[string]string{"retention.ms": "3600000"}},
			{Name: "keyed", Partitions: 2},
		},
	})
	kit.Must(t, err)
	t.Cleanup(func() { kit.Must(t, h.Close()) })
	t.Cleanup(func() { labtest.SaveEvidence(t, h.Cluster, dir) })
	h.producer, h.consumer = h.dialLeader("t", 0), h.dialLeader("t", 0)
	h.commit()
	h.restartConsumer()
	return h
}

// findings fails on one that is false, and returns the codes of the others.
func (h *history) findings(final bool) (codes []string) {
	report, err := h.Audit(lab.AuditOptions{Final: final})
	kit.Must(h.t, err)
	for _, f := range report.Findings {
		if !h.made[f.Code] {
			h.t.Fatalf("false alarm: %s: %s", f.Code, f.Text)
		}
		codes = append(codes, f.Code)
	}
	return codes
}

// mistake has just been made. If it is plain to see, the audit must have found it.
func (h *history) mistake(code string, plain bool) {
	h.t.Log("the mistake ", code)
	h.made[code] = true
	if plain && !slices.Contains(h.findings(code == abandoned), code) {
		h.t.Fatalf("miss: %s", code)
	}
}

func (h *history) state(topic string, partition int32) lab.PartitionStatus {
	described, err := h.DescribeTopic(h.t.Context(), topic)
	kit.Must(h.t, err)
	return described.States[partition]
}

func (h *history) dialLeader(topic string, partition int32) *cluster.Conn {
	conn, err := cluster.Dial(h.Addrs()[h.state(topic, partition).Leader-1])
	kit.Must(h.t, err)
	h.t.Cleanup(func() { _ = conn.Close() })
	if !h.restamps {
		_, err = conn.Do(&kmsg.ApiVersionsRequest{Version: 3, ClientSoftwareName: "model", ClientSoftwareVersion: "1"})
		kit.Must(h.t, err)
	}
	return conn
}

func (h *history) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(h.Addrs()...), kgo.ClientID("acceptance"), kgo.ProducerLinger(0),
		kgo.MetadataMinAge(10*time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return time.Millisecond }))...)
	kit.Must(h.t, err)
	return client
}

func (h *history) newRecord() kit.Record {
	h.sent++
	r := kit.Record{Value: fmt.Append(nil, h.sent), Time: time.Now().UnixMilli()}
	if h.repeats {
		r.Value = []byte("tick")
	}
	return r
}

// attempt sends a record once, and notes its offset if it was stored.
func (h *history) attempt(r kit.Record, acks int16, fault *lab.Fault) {
	h.t.Logf("send %s at %d, with the fault %+v", r.Value, r.Time, fault)
	if fault != nil {
		_, err := h.AddFault(*fault)
		kit.Must(h.t, err)
		defer h.ClearFaults()
	}
	end := h.state("t", 0).EndOffset
	if _, err := h.producer.Do(kit.ProduceRequest("t", 0, acks, kit.Batch(r))); err != nil {
		h.producer = h.dialLeader("t", 0)
	}
	if h.state("t", 0).EndOffset > end {
		h.records = append(h.records, end)
	}
}

func (h *history) write() { h.attempt(h.newRecord(), -1, nil) }

func (h *history) retry(r kit.Record) {
	if h.restamps {
		r.Time-- // Any other stamp will do, except one in the future, which a skip of time would not age.
	}
	h.attempt(r, -1, nil)
}

// loseReply has a producer retry, or else give the record up. One with equal records shows that first.
func (h *history) loseReply() {
	if h.repeats {
		h.write()
	}
	r := h.newRecord()
	h.attempt(r, -1, &lab.Fault{API: "Produce", Drop: "response"})
	if h.allowed[duplicated] {
		h.retry(r)
		h.mistake(duplicated, !h.repeats)
	}
}

func (h *history) refuse() {
	if h.repeats {
		h.write()
	}
	r := h.newRecord()
	h.attempt(r, -1, &lab.Fault{API: "Produce", Error: "NOT_LEADER_OR_FOLLOWER"})
	if !h.allowed[reordered] {
		h.retry(r)
		return
	}
	h.write()
	h.retry(r)
	givesUp := h.restamps && !h.allowed[duplicated]
	h.mistake(reordered, !h.repeats && !givesUp)
}

// writeKey lets the lab place the key anywhere, which is never the application's mistake.
func (h *history) writeKey() {
	send := func(partition int32) {
		r := kit.Record{Key: []byte("key"), Value: fmt.Append(nil, h.random.Int())}
		_, err := h.dialLeader("keyed", partition).Do(kit.ProduceRequest("keyed", partition, -1, kit.Batch(r)))
		kit.Must(h.t, err)
	}
	_, err := h.Produce(h.t.Context(), "keyed", lab.Record{Key: lab.Bytes("key"), Partition: new(h.random.Int32N(2))})
	kit.Must(h.t, err)
	send(0)
	if h.allowed[scattered] {
		send(1)
		h.mistake(scattered, true)
	}
}

func (h *history) beginTransaction() (_ *kgo.Client, offset int64) {
	client := h.client(kgo.TransactionalID("x"))
	kit.Must(h.t, client.BeginTransaction())
	written, err := client.ProduceSync(h.t.Context(), &kgo.Record{Topic: "t"}).First()
	kit.Must(h.t, err)
	return client, written.Offset
}

func (h *history) transact() {
	client, offset := h.beginTransaction()
	defer client.Close()
	commit := h.random.IntN(2) == 0
	h.t.Log("a transaction at ", offset, ", which commits: ", commit)
	kit.Must(h.t, client.EndTransaction(h.t.Context(), kgo.TransactionEndTry(commit)))
	kit.Eventually(h.t, func() error {
		if h.state("t", 0).HighWatermark < offset+2 {
			return errors.New("the marker is missing")
		}
		return nil
	})
	if commit {
		h.records = append(h.records, offset)
	}
}

func (h *history) abandon() {
	if h.allowed[abandoned] {
		client, _ := h.beginTransaction()
		client.Close()
		h.mistake(abandoned, true)
	}
	h.findings(true)
}

func (h *history) failOver() {
	leader, acks := h.state("t", 0).Leader, int16(-1)
	if h.allowed[lost] {
		acks = 1
		kit.Must(h.t, h.Node(leader%3+1).Lag(h.t.Context()))
		kit.Must(h.t, h.Node((leader+1)%3+1).Lag(h.t.Context()))
	}
	h.attempt(h.newRecord(), acks, nil)
	kit.Must(h.t, h.Node(leader).Kill(h.t.Context()))
	if h.state("t", 0).EndOffset <= h.records[len(h.records)-1] {
		h.mistake(lost, true)
	}
	h.findings(true)
}

// fetch takes all that there is. Out of range, it goes on from the start, as with auto.offset.reset=earliest.
func (h *history) fetch() {
	h.t.Log("fetch from ", h.position)
	resp, err := h.consumer.Do(kit.FetchRequest("t", 0, h.position))
	kit.Must(h.t, err)
	got := resp.(*kmsg.FetchResponse).Topics[0].Partitions[0]
	if got.ErrorCode != 0 {
		h.position = h.state("t", 0).StartOffset
		h.fetch()
	}
	for _, b := range kit.Batches(got.RecordBatches) {
		h.position = b.FirstOffset + int64(b.NumRecords)
	}
	h.fetchedUpTo = max(h.fetchedUpTo, h.position)
}

func (h *history) commitAt(offset int64) {
	h.t.Log("commit ", offset)
	client := h.client()
	defer client.Close()
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group = "g"
	req.Topics = []kmsg.OffsetCommitRequestTopic{{
		Topic: "t", TopicID: h.topicID(client), Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset, LeaderEpoch: -1}},
	}}
	resp, err := req.RequestWith(h.t.Context(), client)
	kit.Must(h.t, err)
	kit.Equal(h.t, "the commit's error", resp.Topics[0].Partitions[0].ErrorCode, 0)
	h.committed = offset
}

func (h *history) topicID(client *kgo.Client) [16]byte {
	req := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new("t")}}}
	resp, err := req.RequestWith(h.t.Context(), client)
	kit.Must(h.t, err)
	return resp.Topics[0].TopicID
}

// nextRecord is the first from an offset on.
func (h *history) nextRecord(from int64) (offset int64, exists bool) {
	if i, _ := slices.BinarySearch(h.records, from); i < len(h.records) {
		return h.records[i], true
	}
	return 0, false
}

// commit goes one record further, and so stops before any marker.
func (h *history) commit() {
	if next, exists := h.nextRecord(h.committed); exists && next < h.position {
		h.commitAt(next + 1)
	} else {
		h.commitAt(h.committed)
	}
}

// skip commits a record that was never fetched.
func (h *history) skip() {
	if !h.allowed[skipped] {
		return
	}
	h.fetch()
	h.commitAt(h.position)
	h.write()
	h.position = h.records[len(h.records)-1] + 1
	h.commitAt(h.position)
	h.mistake(skipped, true)
}

func (h *history) restartConsumer() {
	h.t.Log("restart the consumer")
	kit.Must(h.t, h.consumer.Close())
	client := h.client()
	defer client.Close()
	req := kmsg.OffsetFetchRequest{Group: "g"}
	_, err := req.RequestWith(h.t.Context(), client)
	kit.Must(h.t, err)
	h.consumer, h.position = h.dialLeader("t", 0), h.committed
	h.fetch()
}

// age lets retention delete all. A careful group first handles each record, which leaves it markers to miss.
func (h *history) age() {
	if !h.allowed[expired] {
		h.fetch()
		if len(h.records) > 0 {
			h.commitAt(max(h.committed, h.records[len(h.records)-1]+1))
		}
	}
	h.commitAt(h.committed) // After a clear, the audit learns of the group again.
	h.t.Log("skip time")
	_, err := h.Advance(h.t.Context(), 2*time.Hour)
	kit.Must(h.t, err)
	state := h.state("t", 0)
	kit.Equal(h.t, "the start after retention", state.StartOffset, state.EndOffset)
	_, unhandled := h.nextRecord(h.committed)
	_, unsent := h.nextRecord(max(h.committed, h.fetchedUpTo))
	if unhandled {
		h.mistake(expired, unsent)
	}
	h.records = nil
}

func (h *history) clear() {
	h.t.Log("clear")
	if h.random.IntN(2) == 0 {
		kit.Must(h.t, h.ClearAudit())
	} else {
		kit.Must(h.t, h.ResetWith(h.t.Context(), lab.ResetOptions{KeepTopics: true, Except: []string{"t"}}))
	}
	if h.random.IntN(2) == 0 { // The consumer goes on with what it had fetched.
		h.fetch()
		h.commit()
		h.commit()
	}
}

func (h *history) empty() {
	h.t.Log("empty the topics")
	kit.Must(h.t, h.EmptyTopics(h.t.Context()))
	h.records = nil
}
