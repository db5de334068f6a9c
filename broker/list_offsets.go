package broker

// ListOffsets, versions 1 to 11. There is no remote storage, so the questions about it find nothing.

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// Timestamps that stand for a question.
const (
	latestOffset          = -1
	earliestOffset        = -2
	offsetOfMaxTimestamp  = -3
	earliestLocalOffset   = -4
	latestRemoteOffset    = -5
	earliestPendingUpload = -6
)

// Replica ids that are no broker's.
const (
	consumerReplica  = -1
	debuggingReplica = -2 // A tool that compares replicas, and so may ask followers.
)

// firstVersionOf is the version of ListOffsets that brought a question.
func firstVersionOf(timestamp int64) (version int16, known bool) {
	switch timestamp {
	case offsetOfMaxTimestamp:
		return 7, true
	case earliestLocalOffset:
		return 8, true
	case latestRemoteOffset:
		return 9, true
	case earliestPendingUpload:
		return 11, true
	}
	return 1, timestamp >= earliestOffset
}

var nothingFound = log.Found{Offset: record.NoOffset, Timestamp: record.NoTimestamp, LeaderEpoch: record.NoLeaderEpoch}

func (b *Broker) listOffsets(r *request, req *kmsg.ListOffsetsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.ListOffsetsResponse)
	mentions := map[partitionKey]int{}
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			mentions[partitionKey{topic: t.Topic, index: p.Partition}]++
		}
	}
	for _, t := range req.Topics {
		answer := kmsg.ListOffsetsResponseTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			found, err := nothingFound, error(kerr.InvalidRequest)
			if mentions[partitionKey{topic: t.Topic, index: p.Partition}] == 1 {
				found, err = r.listOffset(req, t.Topic, p)
			}
			if err != nil {
				found = nothingFound
			}
			answer.Partitions = append(answer.Partitions, kmsg.ListOffsetsResponseTopicPartition{
				Partition: p.Partition, ErrorCode: protocol.Code(err),
				Offset: int64(found.Offset), Timestamp: found.Timestamp, LeaderEpoch: int32(found.LeaderEpoch),
			})
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}

func (r *request) listOffset(req *kmsg.ListOffsetsRequest, topic string,
	asked kmsg.ListOffsetsRequestTopicPartition,
) (found log.Found, err error) {
	p, err := r.partition(topic, asked.Partition)
	if since, known := firstVersionOf(asked.Timestamp); (!known || req.Version < since) &&
		!errors.Is(err, kerr.TopicAuthorizationFailed) {
		err = kerr.UnsupportedVersion
	}
	if err != nil {
		return found, err
	}
	offsets, epoch, watermarkKnown, err := p.Position(record.LeaderEpoch(asked.CurrentLeaderEpoch))
	if err != nil && req.ReplicaID != debuggingReplica {
		return found, err
	}
	visible := offsets.HighWatermark
	if req.ReplicaID != consumerReplica {
		visible, watermarkKnown = offsets.End, true
	} else if req.IsolationLevel == readCommitted {
		visible = offsets.LastStable
	}
	switch asked.Timestamp {
	case earliestOffset, earliestLocalOffset:
		epoch = p.Log().EpochAt(offsets.Start)
		return log.Found{Offset: offsets.Start, Timestamp: record.NoTimestamp, LeaderEpoch: epoch}, nil
	case latestRemoteOffset, earliestPendingUpload:
		return nothingFound, nil
	case latestOffset:
		found, err = log.Found{Offset: visible, Timestamp: record.NoTimestamp, LeaderEpoch: epoch}, nil
	default:
		if found, err = searchByTime(p.Log(), asked.Timestamp); err == nil && found.Offset >= 0 && found.Offset < visible {
			return found, nil
		}
		found = nothingFound
	}
	switch { // These answers depend on the high watermark, which a new leader must not show going back (KIP-207).
	case err != nil || watermarkKnown:
		return found, replication.WithCode(err)
	case req.Version < 5:
		return found, kerr.LeaderNotAvailable
	default:
		return found, kerr.OffsetNotAvailable
	}
}

func searchByTime(l *log.Log, timestamp int64) (log.Found, error) {
	if timestamp == offsetOfMaxTimestamp {
		return l.OffsetOfMaxTimestamp()
	}
	return l.OffsetForTime(timestamp)
}
