package broker

// Produce, versions 3 to 13. Versions 0 to 2 are advertised and refused, as in Kafka: librdkafka stops compressing
// when they are not listed.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

const (
	acksNone = 0
	acksAll  = -1
)

func (b *Broker) produce(r *request, req *kmsg.ProduceRequest) outcome {
	if req.Version < 3 {
		return hangUp(errors.New("versions 0 to 2 of Produce carry a record format that is no longer served"))
	}
	resp := &kmsg.ProduceResponse{Version: req.Version, Topics: make([]kmsg.ProduceResponseTopic, len(req.Topics))}
	var waiting []uncommitted
	var failure error
	for i := range req.Topics {
		asked, answer := &req.Topics[i], &resp.Topics[i]
		answer.Topic, answer.TopicID = asked.Topic, asked.TopicID
		answer.Partitions = make([]kmsg.ProduceResponseTopicPartition, len(asked.Partitions))
		topic, refusal := r.writableTopic(req, asked)
		for j := range asked.Partitions {
			write, err := uncommitted{result: &answer.Partitions[j]}, refusal
			write.result.Default()
			write.result.Partition = asked.Partitions[j].Partition
			if err == nil {
				err = b.append(r, req, topic, &asked.Partitions[j], &write)
			}
			if err != nil {
				failure = err
				r.refuseWrite(resp, write.result, topic, err)
			} else if req.Acks == acksAll && !write.receipt.Committed {
				waiting = append(waiting, write)
			}
		}
	}
	o := outcome{reply: resp, withheld: req.Acks == acksNone}
	if o.withheld && failure != nil { // With no reply to carry the error, this makes the client refresh its metadata.
		o.hangUp = fmt.Errorf("a write with acks=0 failed: %w", failure)
	}
	if len(waiting) > 0 {
		o.pending = &pendingWrites{
			request: *r, reply: resp, writes: waiting, deadline: time.Now().Add(millis(req.TimeoutMillis)),
		}
	}
	return o
}

func (r *request) writableTopic(req *kmsg.ProduceRequest, asked *kmsg.ProduceRequestTopic) (*metadata.Topic, error) {
	if req.TransactionID != nil && !r.allowed(onTransaction(kmsg.ACLOperationWrite), *req.TransactionID) {
		return nil, kerr.TransactionalIDAuthorizationFailed
	}
	if req.Version >= 13 {
		return r.topicByID(asked.TopicID)
	}
	return r.topic(asked.Topic)
}

func (b *Broker) append(r *request, req *kmsg.ProduceRequest, topic *metadata.Topic,
	data *kmsg.ProduceRequestTopicPartition, write *uncommitted,
) (err error) {
	if topic.Partition(data.Partition) == nil {
		return kerr.UnknownTopicOrPartition
	}
	batch, err := checkWrite(req, topic, data.Records)
	if err != nil {
		return err
	}
	if write.partition, err = r.view.Local(topic, data.Partition); err != nil {
		return err
	}
	options := log.AppendOptions{Origin: log.FromClient, LeaderEpoch: replication.AnyEpoch}
	if batch.IsTransactional() {
		if options.Guard, err = b.verifyTransaction(r, req, write.partition, batch); err != nil {
			return err
		}
	}
	write.receipt, err = write.partition.Append(replication.Write{
		Records: batch, AcksAll: req.Acks == acksAll, AppendOptions: options, ExpectedEnd: expectedEnd(data),
	})
	if err == nil {
		write.result.BaseOffset = int64(write.receipt.BaseOffset)
		write.result.LogStartOffset = int64(write.receipt.LogStart)
		write.result.LogAppendTime = write.receipt.LogAppendTime
		if r.audited != nil {
			r.auditWrite(req, topic, batch, write)
		}
	} else if tellsLogStart(protocol.Code(err)) {
		write.result.LogStartOffset = int64(write.partition.Log().Offsets().Start)
	}
	return err
}

// tellsLogStart picks the refusals that come with the log's start, from which a producer can tell that retention has
// taken its earlier batches.
func tellsLogStart(code int16) bool {
	return !slices.Contains([]*kerr.Error{
		kerr.NotLeaderForPartition, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.CorruptMessage,
		kerr.KafkaStorageError,
	}, kerr.TypedErrorForCode(code))
}

// expectedEnd is how schema registries in several processes take turns. Kafka has no such condition.
func expectedEnd(data *kmsg.ProduceRequestTopicPartition) *record.Offset {
	if data.UnknownTags.Len() == 0 {
		return nil
	}
	var end *record.Offset
	data.UnknownTags.Each(func(tag uint32, value []byte) {
		if tag == metadata.ExpectedEndTag && len(value) == 8 {
			end = new(record.Offset(binary.BigEndian.Uint64(value)))
		}
	})
	return end
}

// checkWrite makes the checks that depend on the request. The log makes those that depend on the topic's settings.
func checkWrite(req *kmsg.ProduceRequest, topic *metadata.Topic, records []byte) (record.Batch, error) {
	batch, err := record.Only(records)
	switch {
	case err != nil:
		return nil, replication.WithCode(err)
	case batch.Codec() == record.Zstd && req.Version < 7:
		return nil, kerr.UnsupportedCompressionType
	case batch.IsTransactional() && req.TransactionID == nil:
		return nil, kerr.TransactionalIDAuthorizationFailed
	case req.Acks < acksAll || req.Acks > 1:
		return nil, kerr.InvalidRequiredAcks
	case metadata.IsInternal(topic.Name):
		return nil, protocol.Errorf(kerr.InvalidTopicException, "only the broker may write to %s", topic.Name)
	}
	return batch, nil
}

func (r *request) refuseWrite(resp *kmsg.ProduceResponse, result *kmsg.ProduceResponseTopicPartition,
	topic *metadata.Topic, err error,
) {
	result.BaseOffset, result.LogAppendTime = -1, -1
	result.ErrorCode, result.ErrorMessage = protocol.Code(err), protocol.Message(err)
	if result.ErrorCode == kerr.KafkaStorageError.Code && r.Version < 4 { // Such clients do not know it is retriable.
		result.ErrorCode = kerr.NotLeaderForPartition.Code
	}
	if blamed, ok := errors.AsType[*record.RecordsError](err); ok {
		for _, b := range blamed.Records {
			result.ErrorRecords = append(result.ErrorRecords,
				kmsg.ProduceResponseTopicPartitionErrorRecord{RelativeOffset: b.Index, ErrorMessage: &b.Message})
		}
	}
	state := topic.Partition(result.Partition)
	if leader, ok := r.leaderHint(result.ErrorCode, state); ok && r.Version >= 10 {
		result.CurrentLeader.LeaderID, result.CurrentLeader.LeaderEpoch = state.Leader, state.LeaderEpoch
		if !slices.ContainsFunc(resp.Brokers, func(b kmsg.ProduceResponseBroker) bool { return b.NodeID == leader.NodeID }) {
			resp.Brokers = append(resp.Brokers, kmsg.ProduceResponseBroker(leader))
		}
	}
}
