package broker

// DeleteRecords, versions 0 to 2. It only moves the log start; retention then deletes the segments below it.

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

func (b *Broker) deleteRecords(r *request, req *kmsg.DeleteRecordsRequest) kmsg.Response {
	type trim struct {
		partition *replication.Partition
		to        record.Offset
		outcome   *kmsg.DeleteRecordsResponseTopicPartition
	}
	resp := req.ResponseKind().(*kmsg.DeleteRecordsResponse)
	var trims []trim
	for _, t := range req.Topics {
		outcomes := make([]kmsg.DeleteRecordsResponseTopicPartition, len(t.Partitions))
		for i, asked := range t.Partitions {
			p, to, err := r.trim(t.Topic, asked.Partition, record.Offset(asked.Offset))
			outcomes[i].Partition, outcomes[i].LowWatermark, outcomes[i].ErrorCode = asked.Partition, -1, protocol.Code(err)
			if err == nil {
				trims = append(trims, trim{p, to, &outcomes[i]})
			}
		}
		resp.Topics = append(resp.Topics, kmsg.DeleteRecordsResponseTopic{Topic: t.Topic, Partitions: outcomes})
	}
	if len(trims) == 0 {
		return resp
	}
	ctx, cancel := context.WithTimeout(r.ctx, millis(req.TimeoutMillis))
	defer cancel()
	notDurable := replication.WithCode(b.store.Checkpoint())
	for _, t := range trims {
		lowWatermark, err := record.NoOffset, notDurable
		if err == nil {
			lowWatermark, err = t.partition.AwaitTrim(ctx, t.to)
		}
		t.outcome.ErrorCode = protocol.Code(err)
		if err == nil {
			t.outcome.LowWatermark = int64(lowWatermark)
		}
	}
	return resp
}

func (r *request) trim(topic string, index int32, to record.Offset) (*replication.Partition, record.Offset, error) {
	p, err := r.partition(topic, index)
	if err == nil {
		err = p.Leads(replication.AnyEpoch)
	}
	if err == nil && p.Log().Config().Compact && !p.Log().Config().Delete {
		err = kerr.PolicyViolation
	}
	if err != nil {
		return nil, record.NoOffset, err
	}
	to, err = p.Trim(to)
	return p, to, err
}
