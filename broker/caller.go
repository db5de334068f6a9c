package broker

import (
	"context"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/auth"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/protocol"
)

// caller is where requests come from: the other end of one connection, or this broker itself.
type caller struct {
	listener config.Listener
	host     string
	reached  net.Addr       // The address that it connected to. Nil for the broker itself.
	session  *auth.Session  // Nil for the broker itself, which may do anything.
	activity *activity.Conn // Nil for the broker itself.

	// sendEarlier sends the replies to its earlier requests, so that they do not share a delay.
	sendEarlier func()

	quotas *quotas // Made on first need.

	heartbeatDue time.Duration // By the door's uptime, when Kafka would expect its next group heartbeat.

	software string // The client library, if it has named itself.

	claimsNode bool // It opened with a node's greeting.
	worked     bool // While chaos was on, it has sent more than a login.
	admitted   bool // It is a client, and has waited for the node to be ready.
}

func (c *caller) isSelf() bool { return c.session == nil }

func (c *caller) client() auth.Client {
	return auth.Client{Principal: c.session.Principal(), Host: c.host}
}

// nodeTag marks the ApiVersions request with which a node opens a connection to a broker. A client id would not do,
// since users choose those. Brokers that do not know the tag ignore it.
const nodeTag = 20000

// greetAsNode comes before the login, which a fault must not hit either.
func greetAsNode(ctx context.Context, client *protocol.Client) error {
	req := &kmsg.ApiVersionsRequest{Version: 3, ClientSoftwareName: "minikafka", ClientSoftwareVersion: "node"}
	req.UnknownTags.Set(nodeTag, nil)
	_, err := client.Do(ctx, req)
	return err
}

func (c *caller) noteGreeting(body kmsg.Request) {
	if req, ok := body.(*kmsg.ApiVersionsRequest); ok {
		c.software = activity.ClipName(req.ClientSoftwareName)
		req.UnknownTags.Each(func(tag uint32, _ []byte) { c.claimsNode = c.claimsNode || tag == nodeTag })
	}
}

// fromNode reports whether the request is the cluster's own. Those pass the ready gate, and are spared faults.
// Where there are ACLs, a greeting counts past the login only for those who may act as a node.
func (r *request) fromNode() bool {
	c := r.caller
	if !c.claimsNode {
		return c.isSelf() || c.listener.Controller
	}
	a := r.authorizer()
	return a == nil || c.session.Principal() == "" ||
		a.Allows(c.client(), kmsg.ACLOperationClusterAction, kmsg.ACLResourceTypeCluster, clusterResource)
}
