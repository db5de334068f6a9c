package broker

// ShareGroupHeartbeat and ShareGroupDescribe, version 1. In Kafka a member gets its partitions with a later heartbeat;
// here the reply to its join already holds them.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// shareAPIs serve share groups (KIP-932).
func (b *Broker) shareAPIs() []api {
	read, describe := onGroup(kmsg.ACLOperationRead), onGroup(kmsg.ACLOperationDescribe)
	asNode := onCluster(kmsg.ACLOperationClusterAction)
	return []api{
		serve(1, 1, read, b.shareGroupHeartbeat),
		serve(1, 1, describe, b.shareGroupDescribe),
		serve(1, 2, read, b.shareFetch),
		serve(1, 2, read, b.shareAcknowledge),
		serve(0, 1, describe, b.describeShareGroupOffsets),
		serve(0, 0, read, b.alterShareGroupOffsets),
		serve(0, 0, onGroup(kmsg.ACLOperationDelete), b.deleteShareGroupOffsets),

		serve(0, 0, asNode, b.initializeShareGroupState),
		serve(0, 0, asNode, b.readShareGroupState),
		serve(0, 1, asNode, b.writeShareGroupState),
		serve(0, 0, asNode, b.deleteShareGroupState),
		serve(0, 1, asNode, b.readShareGroupStateSummary),
	}
}

func (r *request) checkShareGroup(id string) error {
	if err := r.checkFeature(shareFeature); err != nil {
		return err
	}
	if !r.may(id) {
		return kerr.GroupAuthorizationFailed
	}
	return nil
}

func (b *Broker) shareGroupHeartbeat(r *request, req *kmsg.ShareGroupHeartbeatRequest) kmsg.Response {
	var resp *kmsg.ShareGroupHeartbeatResponse
	err := r.checkShareGroup(req.GroupID)
	switch {
	case err != nil:
	case !r.mayDescribeTopics(req.SubscribedTopicNames):
		err = kerr.TopicAuthorizationFailed
	default:
		resp, err = b.coordinators.groups.ShareHeartbeat(r.ctx, r.groupClient(), req)
	}
	if err != nil {
		resp = &kmsg.ShareGroupHeartbeatResponse{ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err)}
	}
	resp.Version = req.Version
	return resp
}

func (r *request) mayDescribeTopics(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !r.mayDescribeTopic(name) })
}

func errHiddenTopic() error {
	return protocol.Errorf(kerr.TopicAuthorizationFailed, "the group reads a topic that you may not describe")
}

func (b *Broker) shareGroupDescribe(r *request, req *kmsg.ShareGroupDescribeRequest) kmsg.Response {
	resp := &kmsg.ShareGroupDescribeResponse{Version: req.Version}
	for _, id := range req.GroupIDs {
		d, err := b.describeShareGroup(r, id)
		if err != nil {
			d = kmsg.NewShareGroupDescribeResponseGroup()
			d.GroupID, d.ErrorCode, d.ErrorMessage = id, protocol.Code(err), protocol.Message(err)
		} else if req.IncludeAuthorizedOperations {
			d.AuthorizedOperations = r.operations(kmsg.ACLResourceTypeGroup, id)
		}
		resp.Groups = append(resp.Groups, d)
	}
	return resp
}

func (b *Broker) describeShareGroup(r *request, id string) (d kmsg.ShareGroupDescribeResponseGroup, err error) {
	if err := r.checkShareGroup(id); err != nil {
		return d, err
	}
	d, err = b.coordinators.groups.DescribeShare(r.ctx, id)
	for _, m := range d.Members {
		for _, t := range m.Assignment.TopicPartitions {
			if !r.mayDescribeTopic(t.Topic) {
				return d, errHiddenTopic()
			}
		}
	}
	return d, err
}
