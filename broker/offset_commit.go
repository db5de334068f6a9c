package broker

// OffsetCommit, versions 2 to 10.

import (
	"cmp"
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/group"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) offsetCommit(r *request, req *kmsg.OffsetCommitRequest) kmsg.Response {
	resp := &kmsg.OffsetCommitResponse{Version: req.Version}
	c := offsetsToCommit{Commit: group.Commit{
		Group: req.Group, MemberID: req.MemberID, InstanceID: req.InstanceID, Generation: req.Generation,
		KnowsEpochs: req.Version >= 9, RetentionMillis: req.RetentionTimeMillis,
	}}
	var denied error
	if !r.may(req.Group) {
		denied = kerr.GroupAuthorizationFailed
	}
	for _, asked := range req.Topics {
		topic, err := r.readableTopic(asked.Topic, asked.TopicID, req.Version >= 10)
		outcomes := make([]kmsg.OffsetCommitResponseTopicPartition, len(asked.Partitions))
		for i, p := range asked.Partitions {
			outcomes[i].Partition = p.Partition
			c.add(topic, cmp.Or(denied, err), p, &outcomes[i].ErrorCode)
		}
		resp.Topics = append(resp.Topics,
			kmsg.OffsetCommitResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID, Partitions: outcomes})
	}
	c.store(r.ctx, b.coordinators.groups)
	return resp
}

// readableTopic finds a topic whose offsets the client wants to change. An unknown name gives nil, with no error.
func (r *request) readableTopic(name string, id metadata.UUID, byID bool) (*metadata.Topic, error) {
	if byID {
		topic := r.view.TopicByID(id)
		if topic == nil {
			return nil, kerr.UnknownTopicID
		}
		name = topic.Name
	}
	if !r.allowed(onTopic(kmsg.ACLOperationRead), name) {
		return nil, kerr.TopicAuthorizationFailed
	}
	return r.view.Topics[name], nil
}

// offsetsToCommit gathers the acceptable offsets of a request, and where in the response the outcome of each goes.
type offsetsToCommit struct {
	group.Commit
	outcomes []*int16
}

func (c *offsetsToCommit) add(
	topic *metadata.Topic, refusal error, p kmsg.OffsetCommitRequestTopicPartition, outcome *int16,
) {
	if refusal == nil && topic.Partition(p.Partition) == nil {
		refusal = kerr.UnknownTopicOrPartition
	}
	*outcome = protocol.Code(refusal)
	if refusal != nil {
		return
	}
	c.outcomes = append(c.outcomes, outcome)
	c.Offsets = append(c.Offsets, group.Offset{
		TopicPartition: group.TopicPartition{Topic: topic.Name, Partition: p.Partition}, TopicID: topic.ID,
		Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: *cmp.Or(p.Metadata, new("")),
	})
}

func (c *offsetsToCommit) store(ctx context.Context, groups *group.Coordinator) {
	if len(c.Offsets) > 0 {
		for i, err := range groups.Commit(ctx, c.Commit) {
			if errors.Is(err, errTooLarge) {
				err = kerr.InvalidCommitOffsetSize
			}
			*c.outcomes[i] = protocol.Code(err)
		}
	}
}
