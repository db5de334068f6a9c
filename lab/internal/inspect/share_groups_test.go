package inspect_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
	"github.com/minikafka/minikafka/protocol"
)

func startQueue(t *testing.T) labtest.Fixture {
	return labtest.Start(t, labtest.QuickGroups(map[string]string{
		"share.coordinator.state.topic.num.partitions": "1", "group.share.delivery.count.limit": "2",
	}), "orders:1")
}

// worker is a member of the share group "g". It returns once the group reads.
func worker(f labtest.Fixture, id string) *kgo.Client {
	client := f.Client(kgo.ClientID(id), kgo.ShareGroup("g"), kgo.ConsumeTopics("orders"), kgo.FetchMaxWait(50*time.Millisecond))
	f.Must(f.Wait(f.Ctx, lab.Condition{Group: "g", Members: new(1)}))
	return client
}

func judge(f labtest.Fixture, worker *kgo.Client, want string, status kgo.AckStatus) {
	f.T.Helper()
	r := f.Next(worker)
	labtest.Same(f.T, "the record and its delivery", fmt.Sprint(string(r.Value), "#", r.DeliveryCount()), want)
	r.Ack(status)
	f.Must(worker.FlushAcks(f.Ctx))
}

func TestAShareGroupShowsItsLocksAndWhatItGaveUp(t *testing.T) {
	f := startQueue(t)
	f.Put("orders", "a=early")
	anna := worker(f, "anna")
	f.Explains("started-at-latest", "orders-0 at offset 1")

	f.Put("orders", "b=slow")
	f.Next(anna)
	lags(f, "1")
	f.Must(labtest.ErrorOf(f.Advance(f.Ctx, 15*time.Second)))
	f.Explains("records-locked", `"anna" has held offset 1`)
	f.Must(labtest.ErrorOf(f.Advance(f.Ctx, 15*time.Second)))
	f.Until(func() string {
		if locks := f.TheGroup().Partitions[0].Locks; len(locks) != 1 || locks[0].Deliveries.Count != 2 {
			return fmt.Sprintf("the locks are %+v", locks)
		}
		return ""
	})
	f.Must(labtest.ErrorOf(f.Advance(f.Ctx, 30*time.Second)))
	f.Must(f.Wait(f.Ctx, lab.Condition{Group: "g", CaughtUp: true}))
	f.Explains("caught-up out-of-deliveries", "offset 1 of orders-0 after 2 deliveries")

	f.Fails(labtest.ErrorOf(f.ResetGroup(f.Ctx, "g", lab.GroupReset{To: "earliest"})), lab.ErrConflict, "anna")
	anna.Close()
	f.Must(labtest.ErrorOf(f.ResetGroup(f.Ctx, "g", lab.GroupReset{To: "earliest"})))
	lags(f, "2")
	f.Explains("no-members")
	f.Must(f.DeleteGroup(f.Ctx, "g"))
}

func TestWhatAShareGroupGaveUpGoesWithTheRecords(t *testing.T) {
	f := startQueue(t)
	anna := worker(f, "anna")
	f.Put("orders", "a=bad")
	judge(f, anna, "bad#1", kgo.AckRelease)
	judge(f, anna, "bad#2", kgo.AckRelease)
	f.Explains("caught-up out-of-deliveries")
	f.Must(f.ResetWith(f.Ctx, lab.ResetOptions{KeepTopics: true}))
	f.Explains("caught-up")
}

func TestAShareGroupIsToldWhyItsDeadLettersAreLost(t *testing.T) {
	f := startQueue(t)
	alter := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: "g",
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "errors.deadletterqueue.topic.name", Value: new("dlq.g")}},
	}}}
	f.Must(labtest.ErrorOf(alter.RequestWith(f.Ctx, worker(f, "anna"))))
	f.Explains("caught-up dead-letters-lost", "there is no topic dlq.g")
	f.Must(f.CreateTopic(f.Ctx, lab.Topic{Name: "dlq.g", Configs: map[string]string{"errors.deadletterqueue.group.enable": "true"}}))
	f.Explains("caught-up")
}

func TestAShareGroupIsSavedInASnapshotAndGoesWithAReset(t *testing.T) {
	f := startQueue(t)
	anna := worker(f, "anna")
	f.Put("orders", "a=done")
	judge(f, anna, "done#1", kgo.AckAccept)
	anna.Close()
	f.Put("orders", "b=waiting")
	var saved bytes.Buffer
	f.Must(f.SaveSnapshot(f.Ctx, &saved))
	f.Must(f.Reset(f.Ctx))
	f.Fails(labtest.ErrorOf(f.Group(f.Ctx, "g")), lab.ErrNotFound)
	f.Must(f.LoadSnapshot(f.Ctx, &saved))
	judge(f, worker(f, "ben"), "waiting#1", kgo.AckAccept)
}

func TestAFaultHitsAPartitionThatAShareSessionNoLongerNames(t *testing.T) {
	f := startQueue(t)
	anna := worker(f, "anna")
	f.Inject(lab.Fault{API: "ShareFetch", Group: "g", Topic: "orders", Error: "KAFKA_STORAGE_ERROR", Count: 1})
	f.Until(func() string {
		trace, err := f.Trace(f.Ctx, lab.TraceFilter{Errors: true, Group: "g", Topic: "orders"})
		f.Must(err)
		if !slices.ContainsFunc(trace.Requests, func(r lab.Request) bool { return r.Error == "KAFKA_STORAGE_ERROR" }) {
			return fmt.Sprintf("the trace has %+v", trace.Requests)
		}
		return ""
	})
	f.Put("orders", "a=1")
	for anna.PollFetches(f.Ctx).NumRecords() == 0 {
		f.Must(f.Ctx.Err())
	}
}

func TestAStreamsGroupIsNotCaughtUpWhileItIsNotReady(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(map[string]string{"group.streams.initial.rebalance.delay.ms": "0", "auto.create.topics.enable": "false"}))
	conn, err := network.OS{}.Dial(f.Ctx, f.Addrs()[0])
	f.Must(err)
	client, none := protocol.NewClient(conn, "app"), []kmsg.TaskIDs{}
	defer client.Close()
	f.Must(labtest.ErrorOf(client.Do(f.Ctx, &kmsg.FindCoordinatorRequest{CoordinatorKey: "g"})))
	join := func() *kmsg.StreamsGroupHeartbeatResponse {
		resp, err := client.Do(f.Ctx, &kmsg.StreamsGroupHeartbeatRequest{
			Group: "g", MemberID: "m", ProcessID: new("p"), RebalanceTimeoutMillis: 60_000, ActiveTasks: none, StandbyTasks: none, WarmupTasks: none,
			Topology: &kmsg.StreamsGroupHeartbeatRequestTopology{Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{
				{SubtopologyID: "0", SourceTopics: []string{"orders"}, StateChangelogTopics: []kmsg.TopicInfo{{Topic: "g-store"}}},
			}},
		})
		f.Must(err)
		return resp.(*kmsg.StreamsGroupHeartbeatResponse)
	}
	labtest.Same(t, "the error", join().ErrorCode, 0)
	labtest.Same(t, "the group", fmt.Sprint(f.TheGroup().State, " ", f.TheGroup().CaughtUp), "NotReady false")
	f.Explains("not-ready", "Source topics orders are missing")

	f.Must(f.CreateTopic(f.Ctx, lab.Topic{Name: "orders", Partitions: 2}))
	labtest.Same(t, "the tasks", fmt.Sprint(join().ActiveTasks[0].Partitions), "[0 1]")
	f.Must(f.Wait(f.Ctx, lab.Condition{Group: "g", Members: new(1)}))
	f.Put("orders", "a=1")
	labtest.Same(t, "caught up", f.TheGroup().CaughtUp, false)
}

func TestAShareGroupWhoseVerdictsCannotBeStoredIsNotBlamed(t *testing.T) {
	o := labtest.QuickGroups(map[string]string{"share.coordinator.state.topic.num.partitions": "1"})
	o.Brokers = 3
	f := labtest.Start(t, o, "orders:1:3")
	anna := worker(f, "anna")
	f.Put("orders", "a=1")
	f.Next(anna)
	f.Must(f.AlterTopic(f.Ctx, "__share_group_state", lab.TopicChange{Set: map[string]string{"min.insync.replicas": "3"}}))
	f.Must(f.Node(f.Partition("__share_group_state").Leader%3 + 1).Stop(f.Ctx))
	f.Explains("commit-refused", "the ISR of __share_group_state-0", "min.insync.replicas=3")
}
