//go:build unix

package rig

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// These requests are sent raw to a node that is up, because a client would sometimes choose a paused one.

const timeoutMillis = 30_000

// On lists the replicas of a partition, preferred leader first.
func On(ids ...int32) []int32 { return ids }

// CreateRequest asks for a topic with one list of replicas for each partition, and "key=value" configs.
func CreateRequest(name string, partitions [][]int32, configs ...string) *kmsg.CreateTopicsRequest {
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: -1, ReplicationFactor: -1}
	for i, replicas := range partitions {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: replicas})
	}
	for _, config := range configs {
		key, value, _ := strings.Cut(config, "=")
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	return &kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: timeoutMillis, Topics: []kmsg.CreateTopicsRequestTopic{topic}}
}

// Create sends a CreateTopics request through one node and returns its error code.
func (r *Rig) Create(via int32, req *kmsg.CreateTopicsRequest) int16 {
	r.T.Helper()
	code := kit.Do[*kmsg.CreateTopicsResponse](r.Env, via, req).Topics[0].ErrorCode
	if code == 0 {
		r.topics = append(r.topics, req.Topics[0].Topic)
	}
	return code
}

// Place creates a topic of one partition, and waits until the first replica leads it and all are in sync.
func (r *Rig) Place(replicas []int32, configs ...string) string {
	r.T.Helper()
	name := r.Name()
	kit.Code(r.T, "create", r.Create(r.Up()[0], CreateRequest(name, [][]int32{replicas}, configs...)), nil)
	r.Await(name, replicas[0], replicas...)
	return name
}

// Delete removes topics through one node.
func (r *Rig) Delete(via int32, topics ...string) {
	r.T.Helper()
	if len(topics) == 0 {
		return
	}
	req := &kmsg.DeleteTopicsRequest{Version: 5, TimeoutMillis: timeoutMillis, TopicNames: slices.Clone(topics)}
	for _, topic := range kit.Do[*kmsg.DeleteTopicsResponse](r.Env, via, req).Topics {
		kit.Code(r.T, "delete", topic.ErrorCode, nil)
	}
	r.topics = slices.DeleteFunc(r.topics, func(name string) bool { return slices.Contains(req.TopicNames, name) })
}

// Configure sets a topic config through one node, and waits until every node that is up reports it.
func (r *Rig) Configure(via int32, topic, key, value string) {
	r.T.Helper()
	req := &kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: key, Value: &value}},
	}}}
	kit.Code(r.T, "set "+key, kit.Do[*kmsg.IncrementalAlterConfigsResponse](r.Env, via, req).Resources[0].ErrorCode, nil)
	r.AwaitConfig(topic, key, value)
}

// AwaitConfig waits until every node that is up reports that value for a topic config.
func (r *Rig) AwaitConfig(topic, key, value string) {
	r.T.Helper()
	req := &kmsg.DescribeConfigsRequest{Version: 4, Resources: []kmsg.DescribeConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{key},
	}}}
	r.Settle(func() error {
		return r.Everywhere(func(id int32) error {
			resp, err := Ask[*kmsg.DescribeConfigsResponse](r, id, req)
			if err != nil {
				return err
			}
			for _, config := range resp.Resources[0].Configs {
				if config.Name == key && config.Value != nil {
					return Want(key, *config.Value, value)
				}
			}
			return fmt.Errorf("no %s (error code %d)", key, resp.Resources[0].ErrorCode)
		})
	})
}

// Metadata is one node's view of the brokers and of the named topics, with partitions in order.
func (r *Rig) Metadata(id int32, topics ...string) (*kmsg.MetadataResponse, error) {
	req := &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{}}
	for _, topic := range topics {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	resp, err := Ask[*kmsg.MetadataResponse](r, id, req)
	if err != nil {
		return nil, err
	}
	for _, topic := range resp.Topics {
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
			return nil, err
		}
		slices.SortFunc(topic.Partitions, func(a, b kmsg.MetadataResponseTopicPartition) int { return cmp.Compare(a.Partition, b.Partition) })
	}
	return resp, nil
}

// Partitions describes a topic as the first node that is up sees it.
func (r *Rig) Partitions(topic string) []kmsg.MetadataResponseTopicPartition {
	r.T.Helper()
	m, err := r.Metadata(r.Up()[0], topic)
	kit.Must(r.T, err)
	return m.Topics[0].Partitions
}

// Leaders that Await accepts besides a node id.
const (
	Nobody  int32 = -1
	Anybody int32 = -2 // Any node that is up.
)

// Await waits until the nodes that are up agree on partition 0's leader and, if one is given, its ISR.
// The leader must also answer for the partition's end offset. Await returns the partition.
func (r *Rig) Await(topic string, leader int32, isr ...int32) kmsg.MetadataResponseTopicPartition {
	r.T.Helper()
	var p kmsg.MetadataResponseTopicPartition
	r.Settle(func() error {
		want := leader
		err := r.Everywhere(func(id int32) error {
			m, err := r.Metadata(id, topic)
			if err != nil {
				return err
			}
			p = m.Topics[0].Partitions[0]
			if want == Anybody && slices.Contains(r.Up(), p.Leader) {
				want = p.Leader
			}
			if p.Leader != want || len(isr) > 0 && !slices.Equal(Sorted(p.ISR), Sorted(isr)) {
				return fmt.Errorf("leader %d with ISR %v, want %d with %v", p.Leader, p.ISR, want, isr)
			}
			return nil
		})
		if err != nil || leader == Nobody {
			return err
		}
		end, err := Ask[*kmsg.ListOffsetsResponse](r, p.Leader, kit.ListOffsetsRequest(topic, 0, -1))
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(end.Topics[0].Partitions[0].ErrorCode)
	})
	return p
}

// AwaitInSync waits until every node that is up sees that many partitions, each led and with all its replicas in sync.
func (r *Rig) AwaitInSync(topic string, partitions int) {
	r.T.Helper()
	r.Settle(func() error {
		return r.Everywhere(func(id int32) error {
			m, err := r.Metadata(id, topic)
			if err != nil {
				return err
			}
			for _, p := range m.Topics[0].Partitions {
				if p.Leader < 0 || !slices.Equal(Sorted(p.ISR), Sorted(p.Replicas)) {
					return fmt.Errorf("partition %d has leader %d and ISR %v of %v", p.Partition, p.Leader, p.ISR, p.Replicas)
				}
			}
			return Want("partitions", len(m.Topics[0].Partitions), partitions)
		})
	})
}

// Kinds of election.
const (
	Preferred int8 = 0
	Unclean   int8 = 1
)

// Elect asks for an election in partition 0 and returns its error code.
func (r *Rig) Elect(kind int8, topic string) int16 {
	r.T.Helper()
	resp := kit.Do[*kmsg.ElectLeadersResponse](r.Env, r.Up()[0], &kmsg.ElectLeadersRequest{
		Version: 2, ElectionType: kind, TimeoutMillis: timeoutMillis,
		Topics: []kmsg.ElectLeadersRequestTopic{{Topic: topic, Partitions: []int32{0}}},
	})
	kit.Code(r.T, "ElectLeaders", resp.ErrorCode, nil)
	return resp.Topics[0].Partitions[0].ErrorCode
}

// Reassign asks for new replicas for partition 0 and returns its error code. No replicas means cancel.
func (r *Rig) Reassign(topic string, replicas ...int32) int16 {
	r.T.Helper()
	req := kmsg.NewPtrAlterPartitionAssignmentsRequest()
	req.Topics = []kmsg.AlterPartitionAssignmentsRequestTopic{{
		Topic: topic, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Replicas: replicas}},
	}}
	resp := kit.Do[*kmsg.AlterPartitionAssignmentsResponse](r.Env, r.Up()[0], req)
	kit.Code(r.T, "AlterPartitionReassignments", resp.ErrorCode, nil)
	return resp.Topics[0].Partitions[0].ErrorCode
}

// Reassigning describes the topic's reassignment in progress, or is empty.
func (r *Rig) Reassigning(topic string) string {
	r.T.Helper()
	resp := kit.Do[*kmsg.ListPartitionReassignmentsResponse](r.Env, r.Up()[0], kmsg.NewPtrListPartitionReassignmentsRequest())
	kit.Code(r.T, "ListPartitionReassignments", resp.ErrorCode, nil)
	for _, listed := range resp.Topics {
		if listed.Topic == topic && len(listed.Partitions) > 0 {
			p := listed.Partitions[0]
			return fmt.Sprint("replicas ", Sorted(p.Replicas), " adding ", Sorted(p.AddingReplicas), " removing ", Sorted(p.RemovingReplicas))
		}
	}
	return ""
}

// HandTo puts partition 0 on these replicas and makes the first its leader, with no node failing.
func (r *Rig) HandTo(topic string, replicas ...int32) {
	r.T.Helper()
	kit.Code(r.T, "reassign", r.Reassign(topic, replicas...), nil)
	if r.Await(topic, Anybody, replicas...).Leader != replicas[0] {
		kit.Code(r.T, "preferred election", r.Elect(Preferred, topic), nil)
		r.Await(topic, replicas[0], replicas...)
	}
}

// Quorum describes the controllers as one node reports them.
func (r *Rig) Quorum(via int32) (q kmsg.DescribeQuorumResponseTopicPartition, err error) {
	resp, err := Ask[*kmsg.DescribeQuorumResponse](r, via, &kmsg.DescribeQuorumRequest{
		Version: 1,
		Topics:  []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata", Partitions: make([]kmsg.DescribeQuorumRequestTopicPartition, 1)}},
	})
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil {
		return q, err
	}
	q = resp.Topics[0].Partitions[0]
	return q, kerr.ErrorForCode(q.ErrorCode)
}

// AwaitController waits until the nodes that are up agree that one of them leads the controllers.
func (r *Rig) AwaitController() (q kmsg.DescribeQuorumResponseTopicPartition) {
	r.T.Helper()
	r.Settle(func() error {
		leaders := map[int32]bool{}
		err := r.Everywhere(func(id int32) (err error) {
			q, err = r.Quorum(id)
			leaders[q.LeaderID] = true
			return err
		})
		if err == nil && (len(leaders) != 1 || !slices.Contains(r.Up(), q.LeaderID)) {
			err = fmt.Errorf("nodes %v report the controllers %v", r.Up(), leaders)
		}
		return err
	})
	return q
}
