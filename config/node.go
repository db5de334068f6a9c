package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Node is a node's place in its cluster. Only the listeners for clients can change at run time.
type Node struct {
	NodeID       int32 // node.id, or broker.id
	IsBroker     bool  // process.roles includes broker.
	IsController bool  // process.roles includes controller; it is then among the Voters.

	Voters    []Voter    // controller.quorum.voters by id, or this node alone; never empty.
	Listeners []Listener // listeners, in the order given; never empty.

	// InterBrokerListener names the listener that followers fetch from. It is empty on a controller that is no broker.
	InterBrokerListener string
	// ControllerListener is the first of controller.listener.names. A lone voter needs none. A broker that is no
	// voter has the name, for its protocol, and no such entry in Listeners.
	ControllerListener string

	protocols map[string]Protocol
}

// Voter is a member of the Raft quorum.
type Voter struct {
	ID   int32
	Addr string // HOST:PORT. It is empty for a node that is its own quorum without saying so.
}

// Listener finds one of the node's listeners by name.
func (n *Node) Listener(name string) (Listener, bool) {
	if i := indexOfListener(n.Listeners, name); i >= 0 {
		return n.Listeners[i], true
	}
	return Listener{}, false
}

func resolveNode(v view) (Node, error) {
	var n Node
	for _, step := range []func(view) error{
		n.resolveID, n.resolveVoters, n.resolveListeners, n.resolveInterBroker, n.checkController, n.checkPrefixes,
	} {
		if err := step(v); err != nil {
			return Node{}, err
		}
	}
	return n, nil
}

func (n *Node) resolveID(v view) error {
	n.NodeID = v.int32("node.id")
	if old := v.int32("broker.id"); old >= 0 {
		if v.isSet("node.id") && old != n.NodeID {
			return v.setting("broker.id").errorf("contradicts %s; keep one of them", v.setting("node.id"))
		}
		n.NodeID = old
	}
	return nil
}

func (n *Node) resolveVoters(v view) error {
	voters := v.setting("controller.quorum.voters")
	for _, item := range v.list(voters.Key) {
		digits, addr, _ := strings.Cut(item, "@")
		id, idErr := strconv.ParseUint(digits, 10, 31)
		if _, _, err := splitHostPort(addr); err != nil || idErr != nil {
			return voters.errorf("expected a list of ID@HOST:PORT, such as 1@localhost:9093")
		}
		if n.isVoter(int32(id)) {
			return voters.errorf("node %d is listed twice", id)
		}
		n.Voters = append(n.Voters, Voter{ID: int32(id), Addr: addr})
	}
	slices.SortFunc(n.Voters, func(a, b Voter) int { return cmp.Compare(a.ID, b.ID) })

	roles := v.list("process.roles")
	n.IsBroker, n.IsController = slices.Contains(roles, "broker"), slices.Contains(roles, "controller")
	if !v.isSet("process.roles") || len(roles) == 0 {
		n.IsBroker, n.IsController = true, n.Voters == nil || n.isVoter(n.NodeID)
	}
	const remedy = "list the controllers in controller.quorum.voters, as ID@HOST:PORT"
	switch servers := v.setting("controller.quorum.bootstrap.servers"); {
	case n.Voters == nil && len(v.list(servers.Key)) > 1:
		return servers.errorf("minikafka's quorum is static; %s", remedy)
	case n.Voters == nil && !n.IsController:
		return v.setting("process.roles").errorf("a broker needs a controller; add that role, or %s", remedy)
	case n.Voters == nil:
		n.Voters = []Voter{{ID: n.NodeID}}
	case n.IsController && !n.isVoter(n.NodeID):
		return voters.errorf("node %d has the controller role, and is not listed; add it or drop the role", n.NodeID)
	case !n.IsController && n.isVoter(n.NodeID):
		return voters.errorf("node %d is listed, and lacks the controller role in process.roles", n.NodeID)
	}
	return nil
}

func (n *Node) isVoter(id int32) bool {
	return slices.ContainsFunc(n.Voters, func(v Voter) bool { return v.ID == id })
}

func (n *Node) resolveListeners(v view) error {
	controllerNames := splitList(strings.ToUpper(v.text("controller.listener.names")))
	if len(controllerNames) > 0 {
		n.ControllerListener = controllerNames[0]
	}
	var err error
	if n.protocols, err = parseProtocols(v, controllerNames); err != nil {
		return err
	}
	n.Listeners, err = resolveListeners(v, n.protocols, controllerNames)
	return err
}

func (n *Node) resolveInterBroker(v view) error {
	first := slices.IndexFunc(n.Listeners, func(l Listener) bool { return !l.Controller })
	switch {
	case !n.IsBroker && first >= 0:
		return v.setting("listeners").errorf("a node that is only a controller serves only controller.listener.names")
	case !n.IsBroker:
		return nil
	case first < 0:
		return v.setting("listeners").errorf("a broker needs a listener that is not in controller.listener.names")
	}
	chosen := v.setting("inter.broker.listener.name")
	if v.text(chosen.Key) == "" {
		chosen = v.setting("security.inter.broker.protocol")
	} else if v.isSet("security.inter.broker.protocol") {
		return chosen.errorf("set either this or security.inter.broker.protocol")
	}
	n.InterBrokerListener = strings.ToUpper(v.text(chosen.Key))
	if l, ok := n.Listener(n.InterBrokerListener); !ok || l.Controller {
		if chosen.Source != SourceDefault {
			return chosen.errorf("must name a listener for brokers out of %s", v.setting("listeners"))
		}
		n.InterBrokerListener = n.Listeners[first].Name
	}
	return nil
}

func (n *Node) checkController(v view) error {
	_, listens := n.Listener(n.ControllerListener)
	alone := len(n.Voters) == 1 && n.IsController
	names := v.setting("controller.listener.names")
	switch {
	case !n.IsController && listens:
		return v.setting("listeners").errorf("%s is for controllers, and this node is none", n.ControllerListener)
	case alone:
		return nil
	case n.ControllerListener == "":
		return errors.New("controller.listener.names must name the listener at which the voters are reached")
	case n.protocols[n.ControllerListener] == "":
		return names.errorf("%w", errNoProtocol(n.ControllerListener))
	case n.IsController && !listens:
		return names.errorf("is not among %s, so the other nodes cannot reach this voter", v.setting("listeners"))
	}
	return nil
}

// checkPrefixes finds a listener.name.X. key whose X is misspelt, which would leave the real listener without it.
func (n *Node) checkPrefixes(v view) error {
	for _, name := range slices.Sorted(maps.Keys(v.static)) {
		if listener, d := splitListenerKey(name); d != nil && n.protocols[strings.ToUpper(listener)] == "" {
			return v.static[name].shown(d).errorf("there is no listener called %s", printable(listener))
		}
	}
	return nil
}

// changeListeners returns the node with the listeners that were set at run time, if any were.
func (v view) changeListeners(old Node) (Node, error) {
	if v.broker["listeners"] == "" && v.broker["listener.security.protocol.map"] == "" {
		return old, nil
	}
	n := old
	if err := n.resolveListeners(v); err != nil {
		return Node{}, err
	}
	for _, was := range old.Listeners {
		switch l, kept := n.Listener(was.Name); {
		case kept && l.Protocol != was.Protocol:
			return Node{}, fmt.Errorf("the protocol of the listener %s cannot change at run time", was.Name)
		case (was.Controller || was.Name == old.InterBrokerListener) && (!kept || was.Port != 0 && l.Port != was.Port):
			return Node{}, v.setting("listeners").errorf("nodes use %s://%s, so it must stay", was.Name, was.Addr())
		}
	}
	return n, nil
}
