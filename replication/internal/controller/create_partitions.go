package controller

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

func (d *Decision) createPartitions(req *kmsg.CreatePartitionsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.CreatePartitionsResponse)
	p := d.newPlacer(d.layers().Broker())
	name := func(t kmsg.CreatePartitionsRequestTopic) string { return t.Topic }
	for wanted, repeated := range protocol.Distinct(req.Topics, name) {
		err := errDuplicateTopic
		if !repeated {
			err = d.grow(p, wanted, req.ValidateOnly)
		}
		resp.Topics = append(resp.Topics, kmsg.CreatePartitionsResponseTopic{
			Topic: wanted.Topic, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		})
	}
	return resp
}

func (d *Decision) grow(p *placer, wanted kmsg.CreatePartitionsRequestTopic, validateOnly bool) error {
	topic := d.Topics[wanted.Topic]
	if topic == nil {
		return errNoTopic(wanted.Topic)
	}
	has := len(topic.Partitions)
	if int(wanted.Count) <= has {
		return protocol.Errorf(kerr.InvalidPartitions,
			"Topic already has %d partition(s), so %d would not be an increase.", has, wanted.Count)
	}
	added, err := p.placeMore(wanted, int(wanted.Count)-has, &topic.Partitions[0])
	if err != nil || validateOnly {
		return err
	}
	for i, partition := range added {
		edit := metadata.PartitionEdit{Topic: topic.ID, Index: int32(has + i), Partition: partition}
		d.Edit(metadata.Edit{Partition: &edit})
	}
	d.notef("topic %s grew from %d to %d partitions", topic.Name, has, wanted.Count)
	return nil
}

// placeMore gives the new partitions as many replicas as an old one has, or is being reassigned to.
func (p *placer) placeMore(
	wanted kmsg.CreatePartitionsRequestTopic, count int, old *metadata.Partition,
) ([]metadata.Partition, error) {
	replicationFactor := len(old.Replicas) - len(old.Removing)
	if wanted.Assignment == nil {
		return p.spread(count, replicationFactor)
	}
	if len(wanted.Assignment) != count {
		return nil, protocol.Errorf(kerr.InvalidReplicaAssignment,
			"%d partition(s) are to be added, and there are %d assignment(s)", count, len(wanted.Assignment))
	}
	assignments := make([][]int32, count)
	for i, a := range wanted.Assignment {
		assignments[i] = a.Replicas
	}
	return p.assign(assignments, replicationFactor)
}

func errNoTopic(name string) error {
	return protocol.Errorf(kerr.UnknownTopicOrPartition, "there is no topic %q", name)
}
