package broker

// StreamsGroupHeartbeat and StreamsGroupDescribe, versions 0 and 1, and StreamsGroupTopologyDescriptionUpdate, version
// 0. Kafka creates internal topics in the background; here they exist by the time that a join is answered.

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/streams"
	"github.com/minikafka/minikafka/protocol"
)

const descriptionNotStored = 1

// streamsAPIs serve streams groups (KIP-1071).
func (b *Broker) streamsAPIs() []api {
	return []api{
		serve(0, 1, onGroup(kmsg.ACLOperationRead), b.streamsGroupHeartbeat),
		serve(0, 1, onGroup(kmsg.ACLOperationDescribe), b.streamsGroupDescribe),
		serve(0, 0, onGroup(kmsg.ACLOperationRead), updateTopologyDescription),
	}
}

func (r *request) checkStreamsGroup(id string) error {
	switch {
	case !r.view.Config.Groups.Streams.Enabled:
		return protocol.Errorf(kerr.UnsupportedVersion, "group.coordinator.rebalance.protocols leaves out streams.")
	case !r.may(id):
		return kerr.GroupAuthorizationFailed
	}
	return nil
}

func (b *Broker) streamsGroupHeartbeat(r *request, req *kmsg.StreamsGroupHeartbeatRequest) kmsg.Response {
	resp, err := b.beatForStreams(r, req)
	if err != nil {
		resp = kmsg.NewPtrStreamsGroupHeartbeatResponse()
		resp.ErrorCode, resp.ErrorMessage, resp.Status = protocol.Code(err), protocol.Message(err), []streams.Status{}
	}
	resp.Version = req.Version
	return resp
}

func (b *Broker) beatForStreams(r *request, req *kmsg.StreamsGroupHeartbeatRequest,
) (*kmsg.StreamsGroupHeartbeatResponse, error) {
	if err := r.checkStreamsGroup(req.Group); err != nil {
		return nil, err
	}
	if req.Topology != nil && !r.mayDescribeTopics(streams.Topics(req.Topology)) {
		return nil, kerr.TopicAuthorizationFailed
	}
	resp, missing, err := b.coordinators.groups.StreamsHeartbeat(r.ctx, r.groupClient(), req)
	if err != nil || len(missing) == 0 {
		return resp, err
	}
	if failure := b.createForStreams(r, missing); failure != "" {
		i := slices.IndexFunc(resp.Status, func(s streams.Status) bool {
			return s.StatusCode == streams.MissingInternalTopics
		})
		resp.Status[i].StatusDetail += " " + failure
		r.notes.why = resp.Status[i].StatusDetail
	} else if req.Topology != nil { // A join can be repeated, and then finds the topics.
		resp, _, err = b.coordinators.groups.StreamsHeartbeat(r.ctx, r.groupClient(), req)
	}
	return resp, err
}

// createForStreams makes internal topics with the member's own rights, whatever auto.create.topics.enable says.
// It returns why that has failed, if it has.
func (b *Broker) createForStreams(r *request, topics []kmsg.TopicInfo) (failure string) {
	create, mayCreateAny := newCreateTopicsRequest(), r.allowed(onCluster(kmsg.ACLOperationCreate), clusterResource)
	for _, t := range topics {
		if !mayCreateAny && !r.allowed(onTopic(kmsg.ACLOperationCreate), t.Topic) {
			return "No ACL allows this member to create " + t.Topic + "."
		}
		topic := topicOnDemand(r.view, t.Topic)
		topic.NumPartitions = t.NumPartitions
		if t.ReplicationFactor > 0 {
			topic.ReplicationFactor = t.ReplicationFactor
		}
		for _, c := range t.Configs {
			topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: c.Key, Value: &c.Value})
		}
		create.Topics = append(create.Topics, topic)
	}
	ctx, cancel := context.WithTimeout(r.ctx, autoCreateTimeout)
	defer cancel()
	resp, err := b.member.Forward(ctx, create)
	if err != nil {
		return "They cannot be created now: " + err.Error()
	}
	for _, t := range resp.(*kmsg.CreateTopicsResponse).Topics {
		if t.ErrorCode != 0 && t.ErrorCode != kerr.TopicAlreadyExists.Code {
			return t.Topic + " cannot be created: " + protocol.ErrorFor(t.ErrorCode, t.ErrorMessage).Error()
		}
	}
	return ""
}

func (b *Broker) streamsGroupDescribe(r *request, req *kmsg.StreamsGroupDescribeRequest) kmsg.Response {
	resp := &kmsg.StreamsGroupDescribeResponse{Version: req.Version}
	for _, id := range req.Groups {
		d, err := b.describeStreamsGroup(r, id)
		if err != nil {
			d = kmsg.NewStreamsGroupDescribeResponseGroup()
			d.Group, d.ErrorCode, d.ErrorMessage = id, protocol.Code(err), protocol.Message(err)
		}
		if err == nil && req.IncludeAuthorizedOperations {
			d.AuthorizedOperations = r.operations(kmsg.ACLResourceTypeGroup, id)
		}
		if err == nil && req.IncludeTopologyDescription {
			d.TopologyDescriptionStatus = descriptionNotStored
		}
		resp.Groups = append(resp.Groups, d)
	}
	return resp
}

func (b *Broker) describeStreamsGroup(r *request, id string) (d kmsg.StreamsGroupDescribeResponseGroup, err error) {
	if err := r.checkStreamsGroup(id); err != nil {
		return d, err
	}
	if d, err = b.coordinators.groups.DescribeStreams(r.ctx, id); err != nil {
		return d, err
	}
	var used streams.Topology
	for _, s := range d.Topology.Subtopologies {
		used.Subtopologies = append(used.Subtopologies, streams.Subtopology{
			SourceTopics: s.SourceTopics, RepartitionSinkTopics: s.RepartitionSinkTopics,
			StateChangelogTopics: s.StateChangelogTopics, RepartitionSourceTopics: s.RepartitionSourceTopics,
		})
	}
	if !r.mayDescribeTopics(streams.Topics(&used)) {
		return d, errHiddenTopic()
	}
	return d, nil
}

// updateTopologyDescription answers as a Kafka does that has no plugin to keep descriptions (KIP-1331).
func updateTopologyDescription(r *request, req *kmsg.StreamsGroupTopologyDescriptionUpdateRequest) kmsg.Response {
	err := r.checkStreamsGroup(req.Group)
	if err == nil {
		err = protocol.Errorf(kerr.UnsupportedVersion, "This broker keeps no descriptions of topologies.")
	}
	return &kmsg.StreamsGroupTopologyDescriptionUpdateResponse{
		Version: req.Version, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
	}
}
