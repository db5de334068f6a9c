package nodes

import (
	"sync/atomic"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/refusal"
)

// node is a broker.Node with the switches that break it.
type node struct {
	*broker.Node
	id                  int32
	brokerTap, voterTap *network.Tap
	lagging             atomic.Bool
	starting            atomic.Bool // Its broker is to start as soon as there is a quorum to register with.
}

func (n *node) start() error {
	n.starting.Store(n.Broker() == nil)
	return n.StartVoter()
}

func (n *node) checkRunning() error {
	if n.Broker() == nil {
		return refusal.Conflictf("broker %d is not running; start it with minikafka node start %d", n.id, n.id)
	}
	return nil
}

func (n *node) resume() {
	n.brokerTap.SetPaused(false)
	n.voterTap.SetPaused(false)
}

func (n *node) heal() {
	n.resume()
	n.brokerTap.SetIsolated(false)
	n.voterTap.SetIsolated(false)
	n.setLagging(false)
}

func (n *node) setLagging(lagging bool) {
	if n.lagging.Swap(lagging) != lagging {
		n.Broker().Member().StallFetches(lagging)
	}
}

// healthy returns the node's broker if it runs and can reach the others.
func (n *node) healthy() *broker.Broker {
	if n.brokerTap.Paused() || n.brokerTap.Isolated() {
		return nil
	}
	return n.Broker()
}

func (n *node) voting() bool {
	return n.Voter() != nil && !n.voterTap.Paused() && !n.voterTap.Isolated()
}

// clientListener is the first that is not a controller's, if the node has one.
func (n *node) clientListener() config.Listener {
	listeners := n.Listeners()
	for _, l := range listeners {
		if !l.Controller {
			return l
		}
	}
	return listeners[0]
}

func (n *node) describe(s api.NodeStatus) api.NodeStatus {
	state := func(running, paused, isolated bool) api.State {
		switch {
		case !running:
			return api.Stopped
		case paused:
			return api.Paused
		case isolated:
			return api.Isolated
		default:
			return api.Running
		}
	}
	s.ID = n.id
	if n.Config().IsController {
		s.Voter = state(n.Voter() != nil, n.voterTap.Paused(), n.voterTap.Isolated())
	}
	if n.Config().IsBroker {
		s.Broker = state(n.Broker() != nil, n.brokerTap.Paused(), n.brokerTap.Isolated())
	}
	if n.starting.Load() {
		s.Broker = api.Starting
	} else if s.Broker == api.Running && n.lagging.Load() {
		s.Broker = api.Lagging
	}
	return s
}
