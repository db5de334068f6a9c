package broker

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication"
)

// controllerRole is one run of a node's voter, with the listeners on which other nodes reach it.
type controllerRole struct {
	voter  *replication.Voter
	server *server
}

func startController(n *Node) (*controllerRole, error) {
	settings, c := n.Config(), &controllerRole{}
	layers := n.options.Config.Layers(nil, nil)
	c.server = newServer(n, c.apis(), func() *replication.View {
		return &replication.View{Image: c.voter.Image(), Layers: layers, Config: settings}
	})
	voters := map[int32]string{}
	for _, v := range settings.Voters {
		voters[v.ID] = v.Addr
	}
	err := c.server.bind(true)
	if err == nil {
		c.voter, err = replication.StartVoter(replication.VoterOptions{
			Config: n.options.Config, Voters: voters, Folders: n.folders, Storage: n.raft, Logger: n.named("controller"),
			Network: n.options.VoterNetwork, Dial: n.dialer(n.options.VoterNetwork, settings.ControllerListener),
			Fail: n.fail,
		})
	}
	if err != nil {
		c.server.close()
		return nil, err
	}
	c.server.start()
	return c, nil
}

func (c *controllerRole) close() {
	c.server.stop()
	c.voter.Close()
	c.server.close()
}

// apis is the dispatch table of a controller listener.
func (c *controllerRole) apis() []api {
	return slices.Concat(sessionAPIs(), []api{
		serve(0, 2, onCluster(kmsg.ACLOperationDescribe), c.describeQuorum),
		serve(0, 2, onCluster(kmsg.ACLOperationAlter), c.describeCluster),
		servePrivate(protocol.KeyControl, c.control),
		c.raftAPI(),
	})
}

func (c *controllerRole) control(r *request, body []byte) ([]byte, error) {
	return c.voter.Serve(r.ctx, body)
}

// raftAPI answers, and then leaves the connection to Raft.
func (c *controllerRole) raftAPI() api {
	row := servePrivate(protocol.KeyRaft, func(_ *request, body []byte) ([]byte, error) {
		return nil, c.voter.AdmitRaft(body)
	})
	admit := row.handle
	row.handle = func(r *request) outcome {
		o := admit(r)
		if o.hangUp == nil {
			o.successor = c.voter.ServeRaft
		}
		return o
	}
	return row
}
