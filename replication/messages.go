package replication

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication/internal/controller"
	"github.com/minikafka/minikafka/replication/internal/quorum"
)

// request is a question to a voter. With none of the optional fields set, it asks only for the voter's status.
type request struct {
	ClusterID   string `json:"clusterId"` // Empty until the sender has learnt it.
	Node        int32  `json:"node"`
	BrokerEpoch int64  `json:"brokerEpoch,omitempty"`
	Index       uint64 `json:"index,omitempty"` // Of the sender's image.

	// Any voter takes a heartbeat, so that a new controller already knows who is silent.
	Heartbeat bool `json:"heartbeat,omitempty"`

	// Only the controller takes these.
	Register    *controller.Registration `json:"register,omitempty"`
	Leave       bool                     `json:"leave,omitempty"`
	Follow      bool                     `json:"follow,omitempty"`
	Proposals   []controller.Proposal    `json:"proposals,omitempty"`
	ProducerIDs bool                     `json:"producerIds,omitempty"`
	Admin       *envelope                `json:"admin,omitempty"`

	// OnceApplied comes from a voter whose Raft log is an older copy. It is the last index that the voter had applied.
	OnceApplied uint64 `json:"onceApplied,omitempty"`

	inProcess bool // The sender calls the voter directly, so an image need not be encoded for it.
}

// envelope is a client's request or its response, in Kafka's encoding.
type envelope struct {
	Key     int16  `json:"key"`
	Version int16  `json:"version"`
	Body    []byte `json:"body"`
}

type response struct {
	Status    quorum.Status `json:"status"`
	Code      int16         `json:"code,omitempty"`
	Message   *string       `json:"message,omitempty"`
	Index     uint64        `json:"index,omitempty"` // An image from this index on shows the outcome.
	SessionMs int64         `json:"sessionMs,omitempty"`

	BrokerEpoch     int64          `json:"brokerEpoch,omitempty"`
	FirstProducerID int64          `json:"firstProducerId,omitempty"`
	Admin           []byte         `json:"admin,omitempty"`
	Entries         []quorum.Entry `json:"entries,omitempty"`
	Snapshot        []byte         `json:"snapshot,omitempty"`

	image *metadata.Image // In place of Entries and Snapshot, for a request that is inProcess.
}

func (r *response) err() error { return protocol.ErrorFor(r.Code, r.Message) }

// isFinal reports whether this is the controller's answer, so that no other voter need be asked. A refusal from
// another cluster is final only if it comes from that cluster's controller, and this broker has not joined yet.
// If it has joined, it is the voter that is in the wrong cluster.
func (r *response) isFinal(req *request) bool {
	if r.Code == kerr.InconsistentClusterID.Code {
		return r.Status.Leading && req.BrokerEpoch == 0
	}
	return r.Code != kerr.NotController.Code
}

// advance returns the image that a Follow response leads to.
func (r *response) advance(image *metadata.Image) (*metadata.Image, error) {
	if r.image != nil {
		return r.image, nil
	}
	if r.Snapshot != nil {
		return metadata.DecodeImage(r.Snapshot)
	}
	for _, entry := range r.Entries {
		change, err := metadata.DecodeChange(entry.Data)
		if err == nil {
			image, err = image.Apply(entry.Index, change)
		}
		if err != nil {
			return nil, err
		}
	}
	return image, nil
}

// checkCluster lets an id pass while either side has none yet.
func checkCluster(ours string, req *request) error {
	if ours == "" || req.ClusterID == "" || req.ClusterID == ours {
		return nil
	}
	return protocol.Errorf(kerr.InconsistentClusterID,
		"node %d belongs to cluster %s, but these controllers run cluster %s; "+
			"point controller.quorum.voters at its own cluster, or give it an empty data folder", req.Node, req.ClusterID, ours)
}
