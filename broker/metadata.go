package broker

// Metadata, versions 0 to 13. A topic that it creates is in the same response, where Kafka has the client ask
// again. One that was deleted is first reported as unknown, as in Kafka, since tests delete a topic and then look.

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// autoCreateTimeout keeps a cluster without a quorum from holding up its clients' metadata for long.
const autoCreateTimeout = 2 * time.Second

func (b *Broker) metadata(r *request, req *kmsg.MetadataRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.MetadataResponse)
	if asksForAllTopics(req) {
		for _, t := range r.view.SortedTopics() {
			if r.may(t.Name) {
				resp.Topics = append(resp.Topics, r.describeTopic(t))
			}
		}
	} else {
		resp.Topics = b.namedTopics(r, req)
	}
	for i, t := range resp.Topics {
		if req.IncludeTopicAuthorizedOperations && t.Topic != nil && t.ErrorCode != kerr.TopicAuthorizationFailed.Code {
			resp.Topics[i].AuthorizedOperations = r.operations(kmsg.ACLResourceTypeTopic, *t.Topic)
		}
	}
	resp.AuthorizedOperations = r.clusterOperations(req.IncludeClusterAuthorizedOperations)
	resp.ClusterID, resp.ControllerID = &r.view.ClusterID, b.controllerID(r)
	for _, broker := range r.view.LiveBrokers() {
		if address, ok := r.address(broker); ok {
			resp.Brokers = append(resp.Brokers, address)
		}
	}
	return resp
}

// asksForAllTopics allows for version 0, which has no null list.
func asksForAllTopics(req *kmsg.MetadataRequest) bool {
	return req.Topics == nil || req.Version == 0 && len(req.Topics) == 0
}

// controllerID is where clients send admin requests. Any broker takes them, so it need only be one that they can reach.
func (b *Broker) controllerID(r *request) int32 {
	if id := b.member.Controller(); r.view.IsLive(id) {
		return id
	}
	if live := r.view.LiveBrokers(); !r.view.IsLive(b.id) && len(live) > 0 {
		return live[0].ID
	}
	return b.id
}

func (b *Broker) namedTopics(r *request, req *kmsg.MetadataRequest) []kmsg.MetadataResponseTopic {
	var refusals map[string]error
	if r.view.Config.AutoCreateTopics && (req.Version < 4 || req.AllowAutoTopicCreation) {
		refusals = b.autoCreate(r, req.Topics)
	}
	type key struct {
		name string
		id   metadata.UUID
	}
	var topics []kmsg.MetadataResponseTopic
	seen := map[key]bool{}
	for _, asked := range req.Topics {
		k := key{id: asked.TopicID}
		if asked.Topic != nil && k.id == (metadata.UUID{}) {
			k.name = *asked.Topic
		} else {
			asked.Topic = nil
		}
		if !seen[k] {
			seen[k], topics = true, append(topics, r.namedTopic(asked, refusals[k.name]))
		}
	}
	return topics
}

func (r *request) namedTopic(asked kmsg.MetadataRequestTopic, notCreated error) kmsg.MetadataResponseTopic {
	var t *metadata.Topic
	var err error
	if asked.Topic == nil {
		t, err = r.topicByID(asked.TopicID)
	} else {
		t, err = r.topic(*asked.Topic)
	}
	switch {
	case t != nil && notCreated == nil:
		return r.describeTopic(t)
	case err != nil:
	case metadata.CheckTopicName(*asked.Topic) != nil:
		err = kerr.InvalidTopicException
	case notCreated != nil:
		err = notCreated
	default:
		err = kerr.UnknownTopicOrPartition
	}
	failed := kmsg.NewMetadataResponseTopic()
	failed.Topic, failed.TopicID, failed.ErrorCode = asked.Topic, asked.TopicID, protocol.Code(err)
	failed.IsInternal = asked.Topic != nil && metadata.IsInternal(*asked.Topic)
	return failed
}

// autoCreate creates the topics that are missing, moves the request on to the view that has them, and returns the
// refusals that the client should hear of.
func (b *Broker) autoCreate(r *request, asked []kmsg.MetadataRequestTopic) map[string]error {
	refusals, create := map[string]error{}, newCreateTopicsRequest()
	for _, t := range asked {
		if t.Topic == nil {
			continue
		}
		if found := r.view.Topics[*t.Topic]; found != nil {
			if b.remade.isHidden(found.ID) {
				refusals[*t.Topic] = kerr.UnknownTopicOrPartition
			}
			continue
		}
		if _, listed := refusals[*t.Topic]; listed || metadata.CheckTopicName(*t.Topic) != nil || !r.may(*t.Topic) {
			continue
		}
		refusals[*t.Topic] = nil
		if r.allowed(onCluster(kmsg.ACLOperationCreate), clusterResource) ||
			r.allowed(onTopic(kmsg.ACLOperationCreate), *t.Topic) {
			create.Topics = append(create.Topics, topicOnDemand(r.view, *t.Topic))
		} else {
			refusals[*t.Topic] = kerr.TopicAuthorizationFailed
		}
	}
	if len(create.Topics) == 0 {
		return refusals
	}
	ctx, cancel := context.WithTimeout(r.ctx, autoCreateTimeout)
	defer cancel()
	resp, err := b.member.Forward(ctx, create)
	r.view = b.View()
	if err != nil {
		return refusals
	}
	for _, t := range resp.(*kmsg.CreateTopicsResponse).Topics {
		if t.ErrorCode != kerr.TopicAlreadyExists.Code {
			refusals[t.Topic] = kerr.ErrorForCode(t.ErrorCode)
		}
		wasDeleted := r.view.WasDeleted(t.Topic)
		if wasDeleted && refusals[t.Topic] == nil {
			refusals[t.Topic] = kerr.UnknownTopicOrPartition
		}
		made := r.view.Topics[t.Topic]
		if t.ErrorCode != 0 || made == nil {
			continue
		}
		if wasDeleted {
			b.remade.hide(made.ID)
		}
		if r.notes.watched {
			r.caller.activity.NoteAutoCreated(made)
		}
	}
	return refusals
}

func (r *request) describeTopic(t *metadata.Topic) kmsg.MetadataResponseTopic {
	r.willDescribe(len(t.Partitions))
	topic := kmsg.NewMetadataResponseTopic()
	topic.Topic, topic.TopicID, topic.IsInternal = &t.Name, t.ID, metadata.IsInternal(t.Name)
	topic.Partitions = make([]kmsg.MetadataResponseTopicPartition, len(t.Partitions))
	for i, p := range t.Partitions {
		out := &topic.Partitions[i]
		out.Partition, out.Leader, out.LeaderEpoch = int32(i), p.Leader, p.LeaderEpoch
		out.Replicas, out.ISR, out.OfflineReplicas = p.Replicas, p.ISR, r.offline(&p)
		switch {
		case p.Leader == metadata.NoLeader:
			out.ErrorCode = kerr.LeaderNotAvailable.Code
		case slices.Contains(out.OfflineReplicas, p.Leader) && r.Version >= 6:
			out.Leader, out.ErrorCode = metadata.NoLeader, kerr.ListenerNotFound.Code
		case slices.Contains(out.OfflineReplicas, p.Leader):
			out.Leader, out.ErrorCode = metadata.NoLeader, kerr.LeaderNotAvailable.Code
		}
	}
	return topic
}

// offline lists the replicas that this client cannot reach.
func (r *request) offline(p *metadata.Partition) (ids []int32) {
	for _, id := range p.Replicas {
		if !r.view.IsLive(id) || slices.Contains(p.Offline, id) {
			ids = append(ids, id)
		} else if _, ok := r.view.Brokers[id].Endpoint(r.caller.listener.Name); !ok {
			ids = append(ids, id)
		}
	}
	return ids
}
