package broker

// DescribeProducers, version 0. Followers answer it too.

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) describeProducers(r *request, req *kmsg.DescribeProducersRequest) kmsg.Response {
	resp := &kmsg.DescribeProducersResponse{}
	for _, asked := range req.Topics {
		topic := kmsg.DescribeProducersResponseTopic{Topic: asked.Topic}
		for _, index := range asked.Partitions {
			producers, err := r.activeProducers(asked.Topic, index)
			topic.Partitions = append(topic.Partitions, kmsg.DescribeProducersResponseTopicPartition{
				Partition: index, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err), ActiveProducers: producers,
			})
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}

type activeProducer = kmsg.DescribeProducersResponseTopicPartitionActiveProducer

func (r *request) activeProducers(topic string, index int32) ([]activeProducer, error) {
	if err := metadata.CheckTopicName(topic); err != nil {
		return nil, err
	}
	partition, err := r.partition(topic, index)
	if err != nil {
		return nil, err
	}
	var producers []activeProducer
	for _, p := range partition.Log().Producers() {
		producers = append(producers, activeProducer{
			ProducerID: p.ID, ProducerEpoch: int32(p.Epoch), LastSequence: p.LastSequence, LastTimestamp: p.LastTimestamp,
			CoordinatorEpoch: p.CoordinatorEpoch, CurrentTxnStartOffset: int64(p.TransactionStart),
		})
	}
	return producers, nil
}
