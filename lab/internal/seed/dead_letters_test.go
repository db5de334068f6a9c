package seed_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

// startQueue gives a member of a share group that reads "orders". "dlq.g" takes its dead letters only while all three
// brokers run.
func startQueue(t *testing.T) (labtest.Fixture, *kgo.Client) {
	o := labtest.QuickGroups(map[string]string{"share.coordinator.state.topic.num.partitions": "1"})
	o.Brokers = 3
	f := labtest.Start(t, o, "orders:1")
	f.Must(f.CreateTopic(f.Ctx, lab.Topic{
		Name: "dlq.g", Partitions: 1, ReplicationFactor: 3,
		Configs: map[string]string{"errors.deadletterqueue.group.enable": "true", "min.insync.replicas": "3"},
	}))
	alter := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: "g",
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{
			{Name: "errors.deadletterqueue.topic.name", Value: new("dlq.g")},
			{Name: "errors.deadletterqueue.copy.record.enable", Value: new("true")},
			{Name: "share.auto.offset.reset", Value: new("earliest")},
		},
	}}}
	f.Must(labtest.ErrorOf(alter.RequestWith(f.Ctx, f.Client())))
	worker := f.Client(kgo.ShareGroup("g"), kgo.ConsumeTopics("orders"), kgo.FetchMaxWait(20*time.Millisecond))
	return f, worker
}

func reject(f labtest.Fixture, worker *kgo.Client, r *kgo.Record) {
	r.Ack(kgo.AckReject)
	f.Must(worker.FlushAcks(f.Ctx))
}

// rejectAnother returns once all earlier dead letters have been dealt with too, since they are written in order.
func rejectAnother(f labtest.Fixture, worker *kgo.Client) {
	f.Put("orders", "b=new")
	reject(f, worker, f.Next(worker))
	f.Must(f.Wait(f.Ctx, lab.Condition{Group: "g", CaughtUp: true}))
}

func TestADeadLetterThatIsStillBeingTriedGoesWithTheRecords(t *testing.T) {
	for name, c := range map[string]struct {
		spared []string
		want   string
	}{
		"both topics emptied":  {nil, "b=new"},
		"its own topic spared": {[]string{"orders"}, "b=new"},
		"both topics spared":   {[]string{"orders", "dlq.g"}, "a=old b=new"},
	} {
		t.Run(name, func(t *testing.T) {
			f, worker := startQueue(t)
			f.Put("orders", "a=old")
			old := f.Next(worker)
			idle := int32(1)
			for idle == f.Partition("orders").Leader || idle == f.Partition("dlq.g").Leader {
				idle++
			}
			f.Must(f.Node(idle).Stop(f.Ctx))
			reject(f, worker, old)
			f.Must(f.ResetWith(f.Ctx, lab.ResetOptions{KeepTopics: true, Except: c.spared}))
			f.Must(f.Node(idle).Start(f.Ctx))
			rejectAnother(f, worker)
			f.Holds("dlq.g", c.want)
		})
	}
}

func TestARecordThatIsRejectedAfterItsTopicWasEmptiedGetsNoDeadLetter(t *testing.T) {
	f, worker := startQueue(t)
	f.Put("orders", "a=old")
	old := f.Next(worker)
	f.Must(f.EmptyTopics(f.Ctx))
	reject(f, worker, old)
	rejectAnother(f, worker)
	f.Holds("dlq.g", "b=new")
}
