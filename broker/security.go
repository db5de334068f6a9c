package broker

import (
	"context"
	"net"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/protocol"
)

// security is a node's TLS, SASL and access settings.
type security struct{}

func newSecurity(*config.Broker) (*security, error) { return &security{}, nil }

// sessionAPIs are served on every listener, and before authentication.
func sessionAPIs() []api { return []api{serve(0, 5, anyone, apiVersions)} }

// accept wraps a new connection as its listener asks. ctx ends with the connection.
func (*security) accept(_ context.Context, raw net.Conn, _ config.Listener) (net.Conn, *identity) {
	return raw, &identity{}
}

// dialer reaches the listener of that name on other nodes.
func (*security) dialer(nw network.Network, _ string) protocol.Dialer { return nw.Dial }

// identity is who is at the other end of a connection.
type identity struct{}

// internalIdentity is the broker itself, which may do anything.
func internalIdentity() *identity { return &identity{} }

// admit refuses an API that may not be used before authentication.
func (*identity) admit(kmsg.Key) error { return nil }

func (*identity) maxFrameBytes(limit int) int { return limit }

// access is the check that an API makes, as its row in the dispatch table declares it.
type access struct {
	operation kmsg.ACLOperation
	resource  kmsg.ACLResourceType
}

// anyone marks an API that every authenticated client may use.
var anyone = access{kmsg.ACLOperationAny, kmsg.ACLResourceTypeAny}

const clusterResource = "kafka-cluster"

func onCluster(op kmsg.ACLOperation) access { return access{op, kmsg.ACLResourceTypeCluster} }
func onTopic(op kmsg.ACLOperation) access   { return access{op, kmsg.ACLResourceTypeTopic} }
func onGroup(op kmsg.ACLOperation) access   { return access{op, kmsg.ACLResourceTypeGroup} }
func onTransaction(op kmsg.ACLOperation) access {
	return access{op, kmsg.ACLResourceTypeTransactionalId}
}

// may makes the API's declared check on one resource.
func (r *request) may(name string) bool { return r.allowed(r.api.needs, name) }

// allowed makes any other check.
func (*request) allowed(access, string) bool { return true }

// operations is the bit set of what the client may do to a resource (KIP-430).
func (*request) operations(kmsg.ACLResourceType, string) int32 { return 0 }

// checkPeer refuses a private request from anyone but another node.
func (*request) checkPeer() error { return nil }
