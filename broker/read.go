package broker

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// Read returns the committed batches from an offset on, up to about maxBytes, from whichever broker leads.
func (b *Broker) Read(ctx context.Context, topic string, index int32, from record.Offset,
	maxBytes int,
) ([]byte, error) {
	view := b.View()
	state := view.Topics[topic].Partition(index)
	if state != nil && state.Leader != b.id {
		return b.readRemote(ctx, state.Leader, topic, index, from, maxBytes)
	}
	p, err := view.Local(view.Topics[topic], index)
	if err != nil {
		return nil, err
	}
	found, err := p.Read(replication.Fetch{
		Offset: from, LeaderEpoch: replication.AnyEpoch, LastEpoch: replication.AnyEpoch,
		MaxBytes: maxBytes, AtLeastOne: true, Replica: consumerReplica,
	})
	if err != nil {
		return nil, err
	}
	defer found.Release()
	return found.AppendTo(nil)
}

func (b *Broker) readRemote(ctx context.Context, leader int32, topic string, index int32, from record.Offset,
	maxBytes int,
) ([]byte, error) {
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.FetchOffset, asked.PartitionMaxBytes = index, int64(from), int32(maxBytes)
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.ReplicaID = 12, consumerReplica
	req.Topics = []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
	resp, err := b.Send(ctx, leader, req)
	if err != nil {
		return nil, err
	}
	for _, t := range resp.(*kmsg.FetchResponse).Topics {
		for _, p := range t.Partitions {
			return p.RecordBatches, kerr.ErrorForCode(p.ErrorCode)
		}
	}
	return nil, kerr.UnknownTopicOrPartition
}
