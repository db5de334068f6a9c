package broker

import (
	"context"
	"errors"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication"
)

func newCreateTopicsRequest() *kmsg.CreateTopicsRequest {
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Version = 7
	return req
}

// topicOnDemand describes a topic that is created because a client needs it.
// Kafka wants three replicas of its internal topics even on one broker; ours fit the cluster unless the key is set.
func topicOnDemand(view *replication.View, name string) kmsg.CreateTopicsRequestTopic {
	settings := view.Config
	t := kmsg.CreateTopicsRequestTopic{
		Topic: name, NumPartitions: settings.NumPartitions, ReplicationFactor: settings.DefaultReplicationFactor,
	}
	fit := func(key string, value int) int {
		if settings.IsSet(key) {
			return value
		}
		return min(value, len(view.Brokers))
	}
	set := func(key, value string) {
		t.Configs = append(t.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	groups := settings.Groups
	txns := settings.Transactions
	switch name {
	case metadata.OffsetsTopic:
		t.NumPartitions = groups.OffsetsTopicPartitions
		t.ReplicationFactor = int16(fit("offsets.topic.replication.factor", int(groups.OffsetsTopicReplicationFactor)))
		set("cleanup.policy", "compact")
		set("compression.type", "producer")
		set("segment.bytes", strconv.FormatInt(groups.OffsetsTopicSegmentBytes, 10))
	case metadata.TransactionsTopic:
		t.NumPartitions = txns.TopicPartitions
		t.ReplicationFactor = int16(fit("transaction.state.log.replication.factor", int(txns.TopicReplicationFactor)))
		set("cleanup.policy", "compact")
		set("compression.type", "uncompressed")
		set("segment.bytes", strconv.FormatInt(txns.TopicSegmentBytes, 10))
		set("min.insync.replicas", strconv.Itoa(fit("transaction.state.log.min.isr", txns.TopicMinISR)))
		set("unclean.leader.election.enable", "false")
	case metadata.ShareStateTopic: // Kafka prunes it instead, as it stores changes where we store whole states.
		t.NumPartitions = groups.Share.TopicPartitions
		t.ReplicationFactor = int16(
			fit("share.coordinator.state.topic.replication.factor", int(groups.Share.TopicReplicationFactor)))
		set("cleanup.policy", "compact")
		set("compression.type", "producer")
		set("segment.bytes", strconv.FormatInt(groups.Share.TopicSegmentBytes, 10))
		set("min.insync.replicas", strconv.Itoa(
			min(fit("share.coordinator.state.topic.min.isr", groups.Share.TopicMinISR), int(t.ReplicationFactor))))
	}
	return t
}

// internalTopic returns a coordinator's topic, and creates it on first use.
func (b *Broker) internalTopic(ctx context.Context, name string) (*metadata.Topic, error) {
	if t := b.View().Topics[name]; t != nil {
		return t, nil
	}
	ctx, cancel := context.WithTimeout(ctx, autoCreateTimeout)
	defer cancel()
	create := newCreateTopicsRequest()
	create.Topics = append(create.Topics, topicOnDemand(b.View(), name))
	resp, err := b.member.Forward(ctx, create)
	if t := b.View().Topics[name]; t != nil {
		return t, nil
	}
	if err == nil {
		refusal := resp.(*kmsg.CreateTopicsResponse).Topics[0]
		err = protocol.ErrorFor(refusal.ErrorCode, refusal.ErrorMessage)
	}
	if errors.Is(err, kerr.InvalidReplicationFactor) {
		b.logger.Warn("cannot create " + name + "; lower its replication factor in the broker's settings: " + err.Error())
	}
	return nil, protocol.Errorf(kerr.CoordinatorNotAvailable, "cannot create %s: %v", name, err)
}
