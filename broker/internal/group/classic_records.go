package group

import (
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

const (
	classicValueVersion     = 3
	stateTimestampVersion   = 2
	rebalanceTimeoutVersion = 1
	// newestConsumerVersion is the last layout of subscriptions and assignments that we know. Later ones only append.
	newestConsumerVersion = 3
	noTimestamp           = -1
)

// store records the whole group as one value.
func (g *classicGroup) store() {
	value := kmsg.GroupMetadataValue{
		Version: classicValueVersion, ProtocolType: g.protocolType, Generation: g.generation,
		Protocol: nullable(g.protocol), Leader: nullable(g.leader), CurrentStateTimestamp: noTimestamp,
	}
	if !g.stateSince.IsZero() {
		value.CurrentStateTimestamp = g.stateSince.UnixMilli()
	}
	for _, m := range g.byArrival() {
		value.Members = append(value.Members, kmsg.GroupMetadataValueMember{
			MemberID: m.id, InstanceID: nullable(m.instanceID), ClientID: m.clientID, ClientHost: m.clientHost,
			RebalanceTimeoutMillis: m.rebalanceTimeoutMillis, SessionTimeoutMillis: m.sessionTimeoutMillis,
			Subscription: m.metadata(g.protocol), Assignment: m.assignment,
		})
	}
	g.env.Record(shard.Record{Key: key{kind: classicGroupKey, group: g.id}.encode(), Value: value.AppendTo(nil)})
}

func (g *classicGroup) tombstones() []shard.Record {
	return []shard.Record{{Key: key{kind: classicGroupKey, group: g.id}.encode()}}
}

// decodeClassicGroup is the reverse of store, and keeps parts of encoded.
func decodeClassicGroup(owner *group, encoded []byte) (*classicGroup, error) {
	var value kmsg.GroupMetadataValue
	if err := value.ReadFrom(encoded); err != nil {
		return nil, err
	}
	g := newClassicGroup(owner)
	g.protocolType, g.protocol, g.generation = value.ProtocolType, text(value.Protocol), value.Generation
	if value.Version >= stateTimestampVersion && value.CurrentStateTimestamp != noTimestamp {
		g.stateSince = time.UnixMilli(value.CurrentStateTimestamp)
	}
	for _, stored := range value.Members {
		if value.Version < rebalanceTimeoutVersion {
			stored.RebalanceTimeoutMillis = stored.SessionTimeoutMillis
		}
		g.state = stateStable
		g.add(&classicMember{
			id: stored.MemberID, instanceID: text(stored.InstanceID),
			clientID: stored.ClientID, clientHost: stored.ClientHost,
			rebalanceTimeoutMillis: stored.RebalanceTimeoutMillis, assignment: stored.Assignment,
			classicProtocols: classicProtocols{
				sessionTimeoutMillis: stored.SessionTimeoutMillis,
				protocols:            []kmsg.JoinGroupRequestProtocol{{Name: g.protocol, Metadata: stored.Subscription}},
			},
		})
	}
	g.leader = text(value.Leader)
	return g, nil
}

// decodeSubscription reads the metadata of a classic consumer.
func decodeSubscription(metadata []byte) (kmsg.ConsumerMemberMetadata, error) {
	var subscription kmsg.ConsumerMemberMetadata
	err := subscription.ReadFrom(metadata)
	if err != nil && len(metadata) > 2 {
		// Some clients claim a version whose fields they do not send. The topics come first in all of them.
		err = subscription.ReadFrom(append(kbin.AppendInt16(nil, 0), metadata[2:]...))
	}
	return subscription, err
}

// encodeAssignment writes partitions as a classic consumer reads them.
func encodeAssignment(partitions partitionSet, version int16, catalog Catalog) []byte {
	assignment := kmsg.ConsumerMemberAssignment{Version: min(max(version, 0), newestConsumerVersion)}
	for topic, indexes := range partitions.named(catalog) {
		assignment.Topics = append(assignment.Topics,
			kmsg.ConsumerMemberAssignmentTopic{Topic: topic.Name, Partitions: indexes})
	}
	return assignment.AppendTo(nil)
}
