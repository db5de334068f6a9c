package lab_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/lab"
	"github.com/minikafka/minikafka/protocol"
)

func startQueue(t *testing.T) fixture {
	return start(t, quickGroups(map[string]string{
		"share.coordinator.state.topic.num.partitions": "1", "group.share.delivery.count.limit": "2",
	}), "orders:1")
}

// worker is a member of the share group "g". It returns once the group reads.
func (f fixture) worker(id string) *kgo.Client {
	client := f.client(kgo.ClientID(id), kgo.ShareGroup("g"), kgo.ConsumeTopics("orders"), kgo.FetchMaxWait(50*time.Millisecond))
	f.must(f.Wait(f.ctx, lab.Condition{Group: "g", Members: new(1)}))
	return client
}

func (f fixture) judge(worker *kgo.Client, want string, status kgo.AckStatus) {
	f.t.Helper()
	r := f.next(worker)
	same(f.t, "the record and its delivery", fmt.Sprint(string(r.Value), "#", r.DeliveryCount()), want)
	r.Ack(status)
	f.must(worker.FlushAcks(f.ctx))
}

func TestAShareGroupShowsItsLocksAndWhatItGaveUp(t *testing.T) {
	f := startQueue(t)
	f.put("orders", "a=early")
	anna := f.worker("anna")
	f.explains("started-at-latest", "orders-0 at offset 1")

	f.put("orders", "b=slow")
	f.next(anna)
	f.lags("1")
	f.must(errorOf(f.Advance(f.ctx, 15*time.Second)))
	f.explains("records-locked", `"anna" has held offset 1`)
	f.must(errorOf(f.Advance(f.ctx, 15*time.Second)))
	f.until(func() string {
		if locks := f.group().Partitions[0].Locks; len(locks) != 1 || locks[0].Deliveries.Count != 2 {
			return fmt.Sprintf("the locks are %+v", locks)
		}
		return ""
	})
	f.must(errorOf(f.Advance(f.ctx, 30*time.Second)))
	f.must(f.Wait(f.ctx, lab.Condition{Group: "g", CaughtUp: true}))
	f.explains("caught-up out-of-deliveries", "offset 1 of orders-0 after 2 deliveries")

	f.fails(errorOf(f.ResetGroup(f.ctx, "g", lab.GroupReset{To: "earliest"})), lab.ErrConflict, "anna")
	anna.Close()
	f.must(errorOf(f.ResetGroup(f.ctx, "g", lab.GroupReset{To: "earliest"})))
	f.lags("2")
	f.explains("no-members")
	f.must(f.DeleteGroup(f.ctx, "g"))
}

func TestAShareGroupIsSavedInASnapshotAndGoesWithAReset(t *testing.T) {
	f := startQueue(t)
	anna := f.worker("anna")
	f.put("orders", "a=done")
	f.judge(anna, "done#1", kgo.AckAccept)
	anna.Close()
	f.put("orders", "b=waiting")
	var saved bytes.Buffer
	f.must(f.SaveSnapshot(f.ctx, &saved))
	f.must(f.Reset(f.ctx))
	f.fails(errorOf(f.Group(f.ctx, "g")), lab.ErrNotFound)
	f.must(f.LoadSnapshot(f.ctx, &saved))
	f.judge(f.worker("ben"), "waiting#1", kgo.AckAccept)
}

func TestAFaultHitsAPartitionThatAShareSessionNoLongerNames(t *testing.T) {
	f := startQueue(t)
	anna := f.worker("anna")
	f.inject(lab.Fault{API: "ShareFetch", Group: "g", Topic: "orders", Error: "KAFKA_STORAGE_ERROR", Count: 1})
	f.until(func() string {
		trace, err := f.Trace(f.ctx, lab.TraceFilter{Errors: true, Group: "g", Topic: "orders"})
		f.must(err)
		if !slices.ContainsFunc(trace.Requests, func(r lab.Request) bool { return r.Error == "KAFKA_STORAGE_ERROR" }) {
			return fmt.Sprintf("the trace has %+v", trace.Requests)
		}
		return ""
	})
	f.put("orders", "a=1")
	for anna.PollFetches(f.ctx).NumRecords() == 0 {
		f.must(f.ctx.Err())
	}
}

func TestAStreamsGroupIsNotCaughtUpWhileItIsNotReady(t *testing.T) {
	f := start(t, quickGroups(map[string]string{"group.streams.initial.rebalance.delay.ms": "0", "auto.create.topics.enable": "false"}))
	conn, err := network.OS{}.Dial(f.ctx, f.Addrs()[0])
	f.must(err)
	client, none := protocol.NewClient(conn, "app"), []kmsg.TaskIDs{}
	defer client.Close()
	f.must(errorOf(client.Do(f.ctx, &kmsg.FindCoordinatorRequest{CoordinatorKey: "g"})))
	join := func() *kmsg.StreamsGroupHeartbeatResponse {
		resp, err := client.Do(f.ctx, &kmsg.StreamsGroupHeartbeatRequest{
			Group: "g", MemberID: "m", ProcessID: new("p"), RebalanceTimeoutMillis: 60_000, ActiveTasks: none, StandbyTasks: none, WarmupTasks: none,
			Topology: &kmsg.StreamsGroupHeartbeatRequestTopology{Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{
				{SubtopologyID: "0", SourceTopics: []string{"orders"}, StateChangelogTopics: []kmsg.TopicInfo{{Topic: "g-store"}}},
			}},
		})
		f.must(err)
		return resp.(*kmsg.StreamsGroupHeartbeatResponse)
	}
	same(t, "the error", join().ErrorCode, 0)
	same(t, "the group", fmt.Sprint(f.group().State, " ", f.group().CaughtUp), "NotReady false")
	f.explains("not-ready", "Source topics orders are missing")

	f.must(f.CreateTopic(f.ctx, lab.Topic{Name: "orders", Partitions: 2}))
	same(t, "the tasks", fmt.Sprint(join().ActiveTasks[0].Partitions), "[0 1]")
	f.must(f.Wait(f.ctx, lab.Condition{Group: "g", Members: new(1)}))
	f.put("orders", "a=1")
	same(t, "caught up", f.group().CaughtUp, false)
}
