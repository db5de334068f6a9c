package broker

// FindCoordinator, versions 0 to 6. Kafka answers the first request with an error while it creates the coordinator's
// topic; we wait for the topic.

import (
	"regexp"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

const (
	groupCoordinator       = 0
	transactionCoordinator = 1
	shareCoordinator       = 2 // Its keys are GROUP:TOPIC_ID:PARTITION, and only brokers ask for it.
)

var shareKey = regexp.MustCompile(`(?s)^.+:[\w-]{22}:-?\d+$`)

func (b *Broker) findCoordinator(r *request, req *kmsg.FindCoordinatorRequest) kmsg.Response {
	resp := &kmsg.FindCoordinatorResponse{Version: req.Version}
	if req.Version < 4 {
		req.CoordinatorKeys = []string{req.CoordinatorKey}
	}
	name := metadata.OffsetsTopic
	switch req.CoordinatorType {
	case transactionCoordinator:
		name = metadata.TransactionsTopic
	case shareCoordinator:
		name = metadata.ShareStateTopic
	}
	topic := sync.OnceValues(func() (*metadata.Topic, error) { return b.internalTopic(r.ctx, name) })
	for _, key := range req.CoordinatorKeys {
		found := kmsg.MetadataResponseBroker{NodeID: -1, Port: -1}
		err := r.checkCoordinatorKey(req.CoordinatorType, key)
		if err == nil {
			err = b.locate(r, topic, key, &found)
		}
		resp.Coordinators = append(resp.Coordinators, kmsg.FindCoordinatorResponseCoordinator{
			Key: key, NodeID: found.NodeID, Host: found.Host, Port: found.Port,
			ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		})
	}
	if req.Version < 4 {
		c := resp.Coordinators[0]
		resp.NodeID, resp.Host, resp.Port = c.NodeID, c.Host, c.Port
		resp.ErrorCode, resp.ErrorMessage = c.ErrorCode, c.ErrorMessage
	}
	return resp
}

func (r *request) checkCoordinatorKey(kind int8, key string) error {
	switch {
	case kind < groupCoordinator || kind > shareCoordinator || kind == shareCoordinator && r.Version < 6:
		return protocol.Errorf(kerr.InvalidRequest, "there is no coordinator of type %d in this version", kind)
	case kind == shareCoordinator && !r.allowed(onCluster(kmsg.ACLOperationClusterAction), clusterResource):
		return kerr.ClusterAuthorizationFailed
	case kind == shareCoordinator && !shareKey.MatchString(key):
		return protocol.Errorf(kerr.InvalidRequest, "the key of a share coordinator is GROUP:TOPIC_ID:PARTITION")
	case kind == shareCoordinator && r.checkFeature(shareFeature) != nil:
		return kerr.CoordinatorNotAvailable
	case kind == groupCoordinator && !r.may(key):
		return kerr.GroupAuthorizationFailed
	case kind == transactionCoordinator && !r.allowed(onTransaction(kmsg.ACLOperationDescribe), key):
		return kerr.TransactionalIDAuthorizationFailed
	}
	return nil
}

func (b *Broker) locate(
	r *request, topic func() (*metadata.Topic, error), key string, found *kmsg.MetadataResponseBroker,
) error {
	t, err := topic()
	if err != nil {
		return err
	}
	coordinator, err := coordinatorOf(b.View(), t, key)
	if err != nil {
		return err
	}
	address, listens := r.address(coordinator)
	if !listens {
		return kerr.CoordinatorNotAvailable
	}
	*found = address
	return nil
}
