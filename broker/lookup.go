package broker

import (
	"net"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/replication"
)

// topic finds a topic by name, and makes the API's check on it. An unknown topic is nil, with no error.
func (r *request) topic(name string) (*metadata.Topic, error) {
	if !r.may(name) { // First, so that a refusal does not reveal which topics exist.
		return nil, kerr.TopicAuthorizationFailed
	}
	return r.view.Topics[name], nil
}

// topicByID is topic for the versions that name topics by id (KIP-516).
func (r *request) topicByID(id metadata.UUID) (*metadata.Topic, error) {
	t := r.view.TopicByID(id)
	if t == nil {
		return nil, kerr.UnknownTopicID
	}
	return r.topic(t.Name)
}

// partition finds this broker's replica of a partition, and makes the API's check on its topic.
func (r *request) partition(topic string, index int32) (*replication.Partition, error) {
	t, err := r.topic(topic)
	if err != nil {
		return nil, err
	}
	return r.view.Local(t, index)
}

// address is where this client can reach a broker: on the listener of the same name as the one that it came in on.
func (r *request) address(b *metadata.Broker) (kmsg.MetadataResponseBroker, bool) {
	endpoint, ok := b.Endpoint(r.caller.listener.Name)
	if endpoint.Host == "" { // It listens on every interface and advertises none.
		endpoint.Host, _, _ = net.SplitHostPort(b.PeerAddr)
		if r.caller.reached != nil && (b.ID == r.view.Config.NodeID || r.door.colocated) {
			endpoint.Host = hostOf(r.caller.reached)
		}
	}
	address := kmsg.MetadataResponseBroker{NodeID: b.ID, Host: endpoint.Host, Port: endpoint.Port}
	if b.Rack != "" {
		address.Rack = &b.Rack
	}
	return address, ok
}

// leaderHint tells a client that came to the wrong broker where to go, which saves it a Metadata request (KIP-951).
func (r *request) leaderHint(code int16, state *metadata.Partition) (kmsg.MetadataResponseBroker, bool) {
	misdirected := code == kerr.NotLeaderForPartition.Code || code == kerr.FencedLeaderEpoch.Code
	if !misdirected || state == nil || !r.view.IsLive(state.Leader) {
		return kmsg.MetadataResponseBroker{}, false
	}
	return r.address(r.view.Brokers[state.Leader])
}
