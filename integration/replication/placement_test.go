//go:build unix && long

package replication

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/replication/rig"
)

func byCount(name string, partitions int32, replicas int16) *kmsg.CreateTopicsRequest {
	req := rig.CreateRequest(name, nil)
	req.Topics[0].NumPartitions, req.Topics[0].ReplicationFactor = partitions, replicas
	return req
}

func TestReplicasAndLeadersAreSpreadOverTheBrokers(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Name()
	kit.Code(t, "create", r.Create(1, byCount(topic, 12, 3)), nil)
	r.AwaitInSync(topic, 12)
	leads, holds := map[int32]int{}, map[int32]int{}
	for _, p := range r.Partitions(topic) {
		kit.Equal(t, fmt.Sprint("different brokers in ", p.Replicas), len(slices.Compact(rig.Sorted(p.Replicas))), 3)
		leads[p.Replicas[0]]++
		for _, id := range p.Replicas {
			holds[id]++
		}
	}
	for _, id := range r.Up() { // An even spread is 3 and 9.
		if leads[id] < 2 || holds[id] < 6 {
			t.Errorf("node %d is the preferred leader of %d partitions and holds %d", id, leads[id], holds[id])
		}
	}
}

func TestImpossiblePlacementsAreRefused(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Name()
	for _, c := range []struct {
		what string
		req  *kmsg.CreateTopicsRequest
		want *kerr.Error
	}{
		{"more replicas than brokers", byCount(topic, 1, 5), kerr.InvalidReplicationFactor},
		{"a broker twice", rig.CreateRequest(topic, [][]int32{{2, 2}}), kerr.InvalidReplicaAssignment},
		{"an unknown broker", rig.CreateRequest(topic, [][]int32{{2, 9}}), kerr.InvalidReplicaAssignment},
		{"partitions of different widths", rig.CreateRequest(topic, [][]int32{{2, 3}, {4}}), kerr.InvalidReplicaAssignment},
		{"a replica on every broker, under the name refused so far", byCount(topic, 1, 4), nil},
	} {
		kit.Code(t, c.what, r.Create(2, c.req), c.want)
	}
}

func TestOnlyTheLeaderAnswersForAPartition(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3))
	r.Write(2, topic, rig.AcksAll, rig.Batch("a"))
	oldFetch := kit.FetchRequest(topic, 0, 0)
	oldFetch.Version = 10 // From version 11 a follower may serve consumers.
	for id, role := range map[int32]string{3: "a follower", 4: "a broker with no replica"} {
		refused := r.Produce(id, topic, rig.Batch("stray"))
		kit.Code(t, "Produce to "+role, refused.ErrorCode, kerr.NotLeaderForPartition)
		kit.Equal(t, "offset in the refusal", refused.BaseOffset, -1)
		kit.Code(t, "ListOffsets to "+role, r.ListOffset(id, topic, -1).ErrorCode, kerr.NotLeaderForPartition)
		kit.Code(t, "Fetch to "+role, kit.Do[*kmsg.FetchResponse](r.Env, id, oldFetch).Topics[0].Partitions[0].ErrorCode, kerr.NotLeaderForPartition)
	}
	r.AwaitStored(topic, "a", 2, 3)
}

func TestAdminRequestsWorkThroughAnyBroker(t *testing.T) {
	r := rig.FourBrokers(t)
	for _, via := range r.Up() {
		topic := r.Name()
		kit.Code(t, fmt.Sprint("create through node ", via), r.Create(via, byCount(topic, 1, 2)), nil)
		kit.Code(t, "create again through the next node", r.Create(via%4+1, byCount(topic, 1, 2)), kerr.TopicAlreadyExists)
		grow := &kmsg.CreatePartitionsRequest{Version: 3, TimeoutMillis: 30_000, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: 2}}}
		kit.Code(t, "add a partition", kit.Do[*kmsg.CreatePartitionsResponse](r.Env, via, grow).Topics[0].ErrorCode, nil)
		r.AwaitInSync(topic, 2)
		r.Configure(via, topic, "retention.ms", "3600000")
		r.Delete(via, topic)
		kit.Eventually(t, func() error {
			return r.Everywhere(func(id int32) error {
				_, err := r.Metadata(id, topic)
				return rig.Want("deleted topic", err, kerr.UnknownTopicOrPartition)
			})
		})
	}
}
