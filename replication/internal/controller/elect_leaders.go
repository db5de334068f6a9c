package controller

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

const (
	preferredElection int8 = 0
	uncleanElection   int8 = 1
)

// electLeaders takes a null list for all partitions, and then leaves out those that needed no election.
func (d *Decision) electLeaders(req *kmsg.ElectLeadersRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.ElectLeadersResponse)
	if req.ElectionType != preferredElection && req.ElectionType != uncleanElection {
		resp.ErrorCode = kerr.InvalidRequest.Code
		return resp
	}
	topics := req.Topics
	if req.Topics == nil {
		for _, t := range d.SortedTopics() {
			all := kmsg.ElectLeadersRequestTopic{Topic: t.Name}
			for i := range t.Partitions {
				all.Partitions = append(all.Partitions, int32(i))
			}
			topics = append(topics, all)
		}
	}
	for _, t := range topics {
		result := kmsg.ElectLeadersResponseTopic{Topic: t.Topic}
		for _, index := range t.Partitions {
			err := d.electOnRequest(t.Topic, index, req.ElectionType)
			if code := protocol.Code(err); req.Topics != nil || code != kerr.ElectionNotNeeded.Code {
				result.Partitions = append(result.Partitions, kmsg.ElectLeadersResponseTopicPartition{
					Partition: index, ErrorCode: code, ErrorMessage: protocol.Message(err),
				})
			}
		}
		resp.Topics = append(resp.Topics, result)
	}
	return resp
}

func (d *Decision) electOnRequest(topic string, index int32, kind int8) error {
	r, err := d.reviseByName(topic, index)
	if err != nil {
		return err
	}
	preferred := r.Replicas[0]
	switch {
	case r.Leader == preferred, kind == uncleanElection && r.Leader != metadata.NoLeader:
		return protocol.Errorf(kerr.ElectionNotNeeded, "broker %d leads the partition already", r.Leader)
	case kind == uncleanElection:
		how := r.elect(func() bool { return true })
		if r.Leader == metadata.NoLeader {
			return protocol.Errorf(kerr.EligibleLeadersNotAvailable, "none of the replicas %v is running", r.Replicas)
		}
		r.commit("an operator asked; " + how)
	case !slices.Contains(r.ISR, preferred):
		return protocol.Errorf(kerr.PreferredLeaderNotAvailable, "broker %d is not in the ISR %v", preferred, r.ISR)
	default:
		r.Leader = preferred
		r.commit("a preferred election was asked for")
	}
	return nil
}
