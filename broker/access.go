package broker

import (
	"fmt"
	"log/slog"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/auth"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// access is the check that an API makes, as its row in the dispatch table declares it.
type access struct {
	operation kmsg.ACLOperation
	resource  kmsg.ACLResourceType
}

// anyone marks an API that every authenticated client may use.
var anyone = access{kmsg.ACLOperationAny, kmsg.ACLResourceTypeAny}

const clusterResource = metadata.ClusterResource

func onCluster(op kmsg.ACLOperation) access { return access{op, kmsg.ACLResourceTypeCluster} }
func onTopic(op kmsg.ACLOperation) access   { return access{op, kmsg.ACLResourceTypeTopic} }
func onGroup(op kmsg.ACLOperation) access   { return access{op, kmsg.ACLResourceTypeGroup} }
func onTransaction(op kmsg.ACLOperation) access {
	return access{op, kmsg.ACLResourceTypeTransactionalId}
}

// authorizer returns nil if the request is not subject to ACLs.
func (r *request) authorizer() *auth.Authorizer {
	settings := &r.view.Config.Access
	if !settings.Authorizer || r.caller.isSelf() {
		return nil
	}
	if r.view.ClusterID == "" { // A voter that has yet to read its log cannot tell "no ACL" from "not known yet".
		return auth.NewAuthorizer(config.Access{SuperUsers: settings.SuperUsers}, nil)
	}
	latest := &r.door.authorizer
	a := latest.Load()
	if a == nil || !a.Holds(r.view.ACLs) {
		a = auth.NewAuthorizer(*settings, r.view.ACLs)
		latest.Store(a)
	}
	return a
}

// may makes the API's declared check on one resource.
func (r *request) may(name string) bool { return r.allowed(r.api.needs, name) }

// allowed makes any other check.
func (r *request) allowed(needs access, name string) bool {
	a := r.authorizer()
	if a == nil || a.Allows(r.caller.client(), needs.operation, needs.resource, name) {
		return true
	}
	r.notes.denied, r.notes.deniedOn = needs, name
	if logger := r.door.denials; logger.Enabled(r.ctx, slog.LevelDebug) {
		logger.Debug(fmt.Sprintf("denied %v on %v %q", needs.operation, needs.resource, name),
			"principal", r.caller.client().Principal, "host", r.caller.host, "api", r.Key.Name())
	}
	return false
}

// allowedAny reports whether the check would pass for some name, whether or not such a resource exists.
func (r *request) allowedAny(needs access) bool {
	a := r.authorizer()
	return a == nil || a.AllowsAny(r.caller.client(), needs.operation, needs.resource)
}

// operationsOn lists what can be done to each type of resource.
var operationsOn = [...][]kmsg.ACLOperation{
	kmsg.ACLResourceTypeTopic: {
		kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLOperationCreate, kmsg.ACLOperationDelete,
		kmsg.ACLOperationAlter, kmsg.ACLOperationDescribe, kmsg.ACLOperationDescribeConfigs, kmsg.ACLOperationAlterConfigs,
	},
	kmsg.ACLResourceTypeGroup: {
		kmsg.ACLOperationRead, kmsg.ACLOperationDelete, kmsg.ACLOperationDescribe, kmsg.ACLOperationDescribeConfigs,
		kmsg.ACLOperationAlterConfigs,
	},
	kmsg.ACLResourceTypeCluster: {
		kmsg.ACLOperationCreate, kmsg.ACLOperationAlter, kmsg.ACLOperationDescribe, kmsg.ACLOperationClusterAction,
		kmsg.ACLOperationDescribeConfigs, kmsg.ACLOperationAlterConfigs, kmsg.ACLOperationIdempotentWrite,
	},
}

// operations is the bit set of what the client may do to a topic, a group or the cluster (KIP-430).
func (r *request) operations(kind kmsg.ACLResourceType, name string) (bits int32) {
	a := r.authorizer()
	for _, op := range operationsOn[kind] {
		if a == nil || a.Allows(r.caller.client(), op, kind, name) {
			bits |= 1 << op
		}
	}
	return bits
}

// checkPeer refuses a private request from anyone but another node. The ACLs live in Raft, so none of them can say
// who may take part in it.
func (r *request) checkPeer() error {
	a := r.authorizer()
	switch {
	case a == nil:
		return nil
	case r.Key == protocol.KeyRaft && !a.IsSuperUser(r.caller.client().Principal):
		return fmt.Errorf("%s may not take part in Raft; add it to super.users on every node", r.caller.client().Principal)
	case !r.may(clusterResource):
		return fmt.Errorf("%s may not act as a node; add it to super.users, or allow it ClusterAction on the cluster",
			r.caller.client().Principal)
	default:
		return nil
	}
}
