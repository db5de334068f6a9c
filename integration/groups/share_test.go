//go:build unix

package groups

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

const accept, release, reject, renew = 1, 2, 3, 4

// queue is a share group that reads a topic of one partition.
type queue struct {
	*kit.Env
	id, topic string
	topicID   [16]byte
}

func newQueue(e *kit.Env, replicas int16, records int, configs ...string) *queue {
	q := &queue{Env: e, id: e.Name(), topic: e.Topic(1, replicas)}
	alter := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: q.id},
	}}
	for _, c := range append(configs, "share.heartbeat.interval.ms=5000") {
		name, value, _ := strings.Cut(c, "=")
		alter.Resources[0].Configs = append(alter.Resources[0].Configs, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: name, Value: &value})
	}
	kit.Code(e.T, "settings", kit.Do[*kmsg.IncrementalAlterConfigsResponse](e, 1, alter).Resources[0].ErrorCode, nil)
	q.topicID = q.metadata().TopicID
	q.write(records)
	return q
}

func (q *queue) metadata() kmsg.MetadataResponseTopic {
	return ask[*kmsg.MetadataResponse](q, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &q.topic}}}).Topics[0]
}

func ask[Resp kmsg.Response](q *queue, req kmsg.Request) Resp {
	q.T.Helper()
	client := q.Client()
	defer client.Close()
	var resp kmsg.Response
	kit.Eventually(q.T, func() (err error) {
		resp, err = client.Request(q.Ctx, req)
		return err
	})
	return resp.(Resp)
}

// write makes a batch of each record.
func (q *queue) write(records int) {
	client := q.Client()
	for i := range records {
		kit.Must(q.T, client.ProduceSync(q.Ctx, &kgo.Record{Topic: q.topic, Value: fmt.Append(nil, i)}).FirstErr())
	}
}

func onKafka() bool { return strings.HasSuffix(os.Getenv("BROKER"), "kafka-broker") }

// stands waits until the group has this start and lag. Kafka may give an earlier start, that of its last snapshot.
func (q *queue) stands(start, lag int64) {
	q.T.Helper()
	kit.Eventually(q.T, func() error {
		g := ask[*kmsg.DescribeShareGroupOffsetsResponse](q, &kmsg.DescribeShareGroupOffsetsRequest{
			Groups: []kmsg.DescribeShareGroupOffsetsRequestGroup{{GroupID: q.id}},
		}).Groups[0]
		if len(g.Topics) == 1 {
			got := g.Topics[0].Partitions[0]
			if got.Lag == lag && (got.StartOffset == start || onKafka() && got.StartOffset < start) {
				return nil
			}
		}
		return fmt.Errorf("want start %d and lag %d: %+v", start, lag, g)
	})
}

// worker is a share consumer on the wire.
type worker struct {
	*queue
	member             string
	memberEpoch, epoch int32
	conn               *cluster.Conn
}

func (q *queue) join() *worker {
	id := make([]byte, 16)
	_, _ = rand.Read(id)
	w := &worker{queue: q, member: base64.RawURLEncoding.EncodeToString(id)}
	kit.Eventually(q.T, func() error {
		resp := w.beat(w.memberEpoch)
		w.memberEpoch = resp.MemberEpoch
		if resp.Assignment == nil || len(resp.Assignment.TopicPartitions) == 0 {
			return fmt.Errorf("no partition yet: %+v", resp)
		}
		return nil
	})
	w.connect()
	return w
}

func (w *worker) connect() { w.conn, w.epoch = w.Conn(w.metadata().Partitions[0].Leader), 0 }

func (w *worker) beat(epoch int32) *kmsg.ShareGroupHeartbeatResponse {
	return ask[*kmsg.ShareGroupHeartbeatResponse](w.queue, &kmsg.ShareGroupHeartbeatRequest{
		GroupID: w.id, MemberID: w.member, MemberEpoch: epoch, SubscribedTopicNames: []string{w.topic},
	})
}

// fetch prints what it acquires as OFFSET#DELIVERY.
func (w *worker) fetch(most int32) (got string) {
	resp, err := w.conn.Do(&kmsg.ShareFetchRequest{
		Version: 2, GroupID: &w.id, MemberID: &w.member, ShareSessionEpoch: w.epoch, MaxWaitMillis: 200, MinBytes: 1,
		MaxBytes: 1 << 20, MaxRecords: most, BatchSize: most, ShareAcquireMode: 1,
		Topics: []kmsg.ShareFetchRequestTopic{{TopicID: w.topicID, Partitions: []kmsg.ShareFetchRequestTopicPartition{{}}}},
	})
	kit.Must(w.T, err)
	w.epoch++
	kit.Code(w.T, "fetch", resp.(*kmsg.ShareFetchResponse).ErrorCode, nil)
	for _, t := range resp.(*kmsg.ShareFetchResponse).Topics {
		for _, run := range t.Partitions[0].AcquiredRecords {
			for offset := run.FirstOffset; offset <= run.LastOffset; offset++ {
				got += fmt.Sprintf(" %d#%d", offset, run.DeliveryCount)
			}
		}
	}
	return strings.TrimSpace(got)
}

func (w *worker) gets(most int32, want string) {
	w.T.Helper()
	got := w.fetch(most)
	for deadline := time.Now().Add(20 * time.Second); got == "" && want != "" && time.Now().Before(deadline); {
		got = w.fetch(most)
	}
	kit.Equal(w.T, "acquired", got, want)
}

func (w *worker) acks(want *kerr.Error, first int64, types ...int8) {
	w.T.Helper()
	batch := kmsg.ShareAcknowledgeRequestTopicPartitionAcknowledgementBatch{FirstOffset: first, LastOffset: first + int64(len(types)) - 1, AcknowledgeTypes: types}
	resp, err := w.conn.Do(&kmsg.ShareAcknowledgeRequest{
		Version: 2, GroupID: &w.id, MemberID: &w.member, ShareSessionEpoch: w.epoch, IsRenewAck: types[0] == renew,
		Topics: []kmsg.ShareAcknowledgeRequestTopic{{TopicID: w.topicID, Partitions: []kmsg.ShareAcknowledgeRequestTopicPartition{
			{AcknowledgementBatches: []kmsg.ShareAcknowledgeRequestTopicPartitionAcknowledgementBatch{batch}},
		}}},
	})
	kit.Must(w.T, err)
	w.epoch++
	if got := resp.(*kmsg.ShareAcknowledgeResponse).Topics[0].Partitions[0].ErrorCode; kerr.TypedErrorForCode(got) != want {
		w.T.Errorf("%v from offset %d: got %v, want %v", types, first, kerr.ErrorForCode(got), want)
	}
}

const fromEarliest = "share.auto.offset.reset=earliest"

func TestShareMembersAcceptReleaseRejectAndRenew(t *testing.T) {
	t.Parallel()
	q := newQueue(kit.Shared(t), 1, 6, fromEarliest)
	a, b := q.join(), q.join()
	a.gets(4, "0#1 1#1 2#1 3#1")
	b.gets(4, "4#1 5#1")
	b.acks(kerr.InvalidRecordState, 3, accept)
	a.acks(nil, 1, accept, release, reject)
	a.acks(kerr.InvalidRecordState, 1, accept)
	a.acks(kerr.InvalidRecordState, 2, accept)
	a.acks(nil, 0, renew)
	q.stands(0, 4)
	b.gets(4, "2#2")
	a.acks(nil, 0, accept)
	q.stands(2, 3)
	a.acks(nil, 0, accept) // The start has passed it, and nothing is known of it any more.
	b.acks(kerr.InvalidRequest, 5, accept, accept)
	b.acks(kerr.InvalidRequest, 5, 9)

	b.acks(nil, 4, accept, accept)
	kit.Must(t, b.conn.Close())
	a.gets(1, "2#3")
}

func TestShareGroupBeginsAtLatestAndGivesUpAtTheDeliveryLimit(t *testing.T) {
	t.Parallel()
	q := newQueue(kit.Shared(t), 1, 2, "share.delivery.count.limit=2")
	w := q.join()
	w.gets(5, "")
	w.gets(5, "")
	q.write(1)
	for _, want := range []string{"2#1", "2#2"} {
		w.gets(5, want)
		w.acks(nil, 2, release)
	}
	w.gets(5, "")
	q.write(1)
	w.gets(5, "3#1")
}

func TestShareGroupInUseRefusesDeletionAndReset(t *testing.T) {
	t.Parallel()
	q := newQueue(kit.Shared(t), 1, 3, fromEarliest)
	w := q.join()
	w.gets(5, "0#1 1#1 2#1")
	w.acks(nil, 0, accept, accept, accept)
	reset := &kmsg.AlterShareGroupOffsetsRequest{GroupID: q.id, Topics: []kmsg.AlterShareGroupOffsetsRequestTopic{
		{Topic: q.topic, Partitions: []kmsg.AlterShareGroupOffsetsRequestTopicPartition{{StartOffset: 1}}},
	}}
	remove := &kmsg.DeleteGroupsRequest{Groups: []string{q.id}}
	kit.Code(t, "reset", ask[*kmsg.AlterShareGroupOffsetsResponse](q, reset).ErrorCode, kerr.NonEmptyGroup)
	kit.Code(t, "deletion", ask[*kmsg.DeleteGroupsResponse](q, remove).Groups[0].ErrorCode, kerr.NonEmptyGroup)

	w.beat(-1)
	kit.Must(t, w.conn.Close())
	kit.Code(t, "reset", ask[*kmsg.AlterShareGroupOffsetsResponse](q, reset).ErrorCode, nil)
	q.stands(1, 2)
	w = q.join()
	w.gets(5, "1#1 2#1")
	w.beat(-1)
	kit.Must(t, w.conn.Close())
	kit.Code(t, "deletion", ask[*kmsg.DeleteGroupsResponse](q, remove).Groups[0].ErrorCode, nil)
	q.join().gets(5, "0#1 1#1 2#1")
}

func TestShareGroupPassesWhatIsAbortedOrDeleted(t *testing.T) {
	t.Parallel()
	q := newQueue(kit.Shared(t), 1, 2, fromEarliest, "share.isolation.level=read_committed")
	w := q.join()
	w.gets(1, "0#1")
	w.acks(nil, 0, release)
	producer := q.Client(kgo.TransactionalID(q.Name()))
	kit.Must(t, producer.BeginTransaction())
	kit.Must(t, producer.ProduceSync(q.Ctx, &kgo.Record{Topic: q.topic}).FirstErr())
	ask[*kmsg.DeleteRecordsResponse](q, &kmsg.DeleteRecordsRequest{TimeoutMillis: 5000, Topics: []kmsg.DeleteRecordsRequestTopic{
		{Topic: q.topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 1}}},
	}})
	w.gets(5, "1#1")
	w.acks(nil, 1, accept)
	kit.Must(t, producer.EndTransaction(q.Ctx, kgo.TryAbort))
	kit.Eventually(t, func() error {
		if end := q.ListOffset(1, q.topic, -1).Offset; end != 4 {
			return fmt.Errorf("the log ends at %d", end)
		}
		return nil
	})
	q.write(1)
	if os.Getenv("BROKER") == "" { // Kafka hands out the marker too, for the client to call a gap.
		w.gets(5, "4#1")
	}
}

func TestShareStateSurvivesAKill(t *testing.T) {
	t.Parallel()
	for _, nodes := range []int{1, 3} {
		t.Run(fmt.Sprint(nodes, " nodes"), func(t *testing.T) {
			e := kit.Fresh(t, cluster.Options{Nodes: nodes, Props: map[string]string{
				"share.coordinator.state.topic.num.partitions": "3", "offsets.topic.num.partitions": "1",
				"group.share.min.record.lock.duration.ms": "1000",
			}})
			q := newQueue(e, int16(nodes), 4, fromEarliest)
			w := q.join()
			w.gets(5, "0#1 1#1 2#1 3#1")
			w.acks(nil, 0, accept, release, reject)
			leader := e.Node(q.metadata().Partitions[0].Leader)
			leader.Kill()
			if nodes == 1 {
				kit.Must(t, leader.Launch())
				kit.Must(t, e.WaitReady())
			}
			kit.Eventually(t, func() error {
				if now := q.metadata().Partitions[0].Leader; now < 0 || nodes > 1 && e.Node(now) == leader {
					return fmt.Errorf("the leader is %d", now)
				}
				return nil
			})
			w.connect()
			w.gets(5, "1#2 3#1")
			q.stands(1, 2)
		})
	}
}
