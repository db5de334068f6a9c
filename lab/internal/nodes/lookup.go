package nodes

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/replication"
)

func (s *Set) node(id int32) (*node, error) {
	for _, n := range s.nodes {
		if n.id == id {
			return n, nil
		}
	}
	return nil, s.NoSuchNode(strconv.Itoa(int(id)))
}

// NoSuchNode refuses a name that is not the id of a node of this process.
func (s *Set) NoSuchNode(name string) error {
	var ids []string
	for _, n := range s.nodes {
		ids = append(ids, strconv.Itoa(int(n.id)))
	}
	return refusal.NotFoundf("there is no node %s in this process; choose from %s", name, strings.Join(ids, ", "))
}

// Metadata is the newest metadata that any part of this process has, or had before it was stopped.
func (s *Set) Metadata() *metadata.Image {
	newest := cmp.Or(s.lastImage.Load(), &metadata.Image{})
	defer func() { s.lastImage.Store(newest) }()
	consider := func(image *metadata.Image) {
		if image.Index > newest.Index {
			newest = image
		}
	}
	for _, n := range s.nodes {
		if v := n.Voter(); v != nil {
			consider(v.Image())
		}
		if b := n.Broker(); b != nil {
			consider(b.View().Image)
		}
	}
	return newest
}

// Guests are the logins and ACLs that hold now for the first node's clients.
func (s *Set) Guests() broker.Guests { return s.nodes[0].Guests(s.Metadata()) }

// servingBroker returns a broker to send requests through.
func (s *Set) servingBroker() (*broker.Broker, error) { return s.newest((*node).healthy) }

// NewestBroker returns the running broker with the newest metadata, even if it is cut off from the others.
func (s *Set) NewestBroker() (*broker.Broker, error) { return s.newest((*node).Broker) }

func (s *Set) newest(brokerOf func(*node) *broker.Broker) (best *broker.Broker, _ error) {
	for _, n := range s.nodes {
		if b := brokerOf(n); b != nil && (best == nil || b.View().Index > best.View().Index) {
			best = b
		}
	}
	if best == nil {
		return nil, refusal.Conflictf("no broker of this process is serving; bring one back with minikafka node start ID, " +
			"node resume ID or node heal ID, or ask a node whose process.roles include broker")
	}
	return best, nil
}

func (s *Set) hasQuorum() bool {
	voting := 0
	for _, n := range s.nodes {
		if n.voting() {
			voting++
		}
	}
	return 2*voting > len(s.nodes[0].Config().Voters)
}

// controller is the node of this process whose voter leads, or nil.
func (s *Set) controller() *node {
	for _, n := range s.nodes {
		if v := n.Voter(); v != nil && n.voting() && v.Leader() == n.id {
			return n
		}
	}
	return nil
}

// replica is a partition on a healthy broker of this process, or nil.
func (s *Set) replica(id int32, topic string, index int32) *replication.Partition {
	n, err := s.node(id)
	if err != nil {
		return nil
	}
	b := n.healthy()
	if b == nil {
		return nil
	}
	view := b.View()
	p, _ := view.Local(view.Topics[topic], index)
	return p
}

// IDs are those of the nodes of this process, in order.
func (s *Set) IDs() []int32 {
	ids := make([]int32, len(s.nodes))
	for i, n := range s.nodes {
		ids[i] = n.id
	}
	return ids
}

// Broker is nil if the node is stopped, is only a controller, or is in another process.
func (s *Set) Broker(id int32) (_ *broker.Broker, inThisProcess bool) {
	if i := slices.IndexFunc(s.nodes, func(n *node) bool { return n.id == id }); i >= 0 {
		return s.nodes[i].Broker(), true
	}
	return nil, false
}
