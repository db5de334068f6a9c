package broker

// AddRaftVoter, RemoveRaftVoter and UnregisterController. They answer as a Kafka with controller.quorum.voters does,
// whose voters never change (KIP-853).

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/protocol"
)

func addRaftVoter(r *request, req *kmsg.AddRaftVoterRequest) kmsg.Response {
	reachable := slices.ContainsFunc(req.Listeners, func(l kmsg.AddRaftVoterRequestListener) bool {
		return l.Name == r.view.Config.ControllerListener
	})
	err := r.refuseVoterChange(req.ClusterID, req.VoterID >= 0 && req.VoterDirectoryID != [16]byte{} && reachable)
	return &kmsg.AddRaftVoterResponse{
		Version: req.Version, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
	}
}

func removeRaftVoter(r *request, req *kmsg.RemoveRaftVoterRequest) kmsg.Response {
	err := r.refuseVoterChange(req.ClusterID, req.VoterID >= 0 && req.VoterDirectoryID != [16]byte{})
	return &kmsg.RemoveRaftVoterResponse{ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err)}
}

func (r *request) refuseVoterChange(clusterID *string, complete bool) error {
	switch {
	case !r.may(clusterResource):
		return kerr.ClusterAuthorizationFailed
	case clusterID != nil && *clusterID != r.view.ClusterID:
		return protocol.Errorf(kerr.InconsistentClusterID, "this is cluster %s", r.view.ClusterID)
	case !complete:
		return protocol.Errorf(kerr.InvalidRequest, "a voter needs an id, a directory id and the controllers' listener")
	}
	return protocol.Errorf(kerr.UnsupportedVersion, "the voters are those of controller.quorum.voters, and cannot change")
}

func unregisterController(r *request, req *kmsg.UnregisterControllerRequest) kmsg.Response {
	err := protocol.Errorf(kerr.ControllerIDNotRegistered, "no controller has the id %d", req.ControllerID)
	if !r.may(clusterResource) {
		err = kerr.ClusterAuthorizationFailed
	} else if slices.ContainsFunc(r.view.Config.Voters, func(v config.Voter) bool { return v.ID == req.ControllerID }) {
		err = protocol.Errorf(kerr.InvalidRequest, "controller %d is in controller.quorum.voters", req.ControllerID)
	}
	return &kmsg.UnregisterControllerResponse{ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err)}
}
