package lab

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/replication"
)

// Status is the state of the cluster's nodes and partitions.
type Status struct {
	ClusterID  string            `json:"clusterId"`
	Controller int32             `json:"controller"` // -1 if there is none.
	Skipped    Duration          `json:"skipped"`
	Nodes      []NodeStatus      `json:"nodes"`
	Partitions []PartitionStatus `json:"partitions"`
}

// State is what has become of a broker or a voter.
type State string

// The states. Of a node in another process, only running, stopped and silent can be told, if that.
const (
	Running  State = "running"
	Stopped  State = "stopped"
	Starting State = "starting" // It waits for a quorum.
	Paused   State = "paused"
	Isolated State = "isolated"
	Lagging  State = "lagging"
	Silent   State = "silent"
	Unknown  State = "unknown"
)

// NodeStatus is one node. The state of a role that it lacks is empty.
type NodeStatus struct {
	ID      int32  `json:"id"`
	Address string `json:"address,omitempty"` // As advertised.
	Broker  State  `json:"broker,omitempty"`
	Fenced  bool   `json:"fenced"` // The controller lets it neither lead nor be in an ISR.
	Voter   State  `json:"voter,omitempty"`
}

// PartitionStatus is one partition. Its offsets are -1 if no leader could be asked.
type PartitionStatus struct {
	Topic       string  `json:"topic"`
	Partition   int32   `json:"partition"`
	Leader      int32   `json:"leader"` // -1 if it is offline.
	LeaderEpoch int32   `json:"leaderEpoch"`
	Replicas    []int32 `json:"replicas"`
	ISR         []int32 `json:"isr"`
	Eligible    []int32 `json:"eligible"`
	MinISR      int     `json:"minIsr"`

	HighWatermark int64 `json:"highWatermark"`
	EndOffset     int64 `json:"endOffset"`
	// Lag is how many offsets each follower is behind, by node id. One that has not fetched from this leader is left out.
	Lag map[int32]int64 `json:"lag"`
	// Problem says why it is offline or refuses writes, and what would mend that.
	Problem string `json:"problem,omitempty"`
}

// leadership is what only a partition's leader knows.
type leadership struct {
	Node          int32           `json:"node"`
	Topic         metadata.UUID   `json:"topic"`
	Partition     int32           `json:"partition"`
	HighWatermark int64           `json:"highWatermark"`
	EndOffset     int64           `json:"endOffset"`
	Lag           map[int32]int64 `json:"lag"`
	Refusal       string          `json:"refusal"`
}

var leadershipInquiry = inquiry[struct{}, []leadership]{"leadership", describeLeaderships}

func describeLeaderships(_ context.Context, b *broker.Broker, _ struct{}) (all []leadership, _ error) {
	view := b.View()
	for p := range view.Partitions() {
		ends, id := p.FollowerEnds(), p.Log().ID()
		offsets, _, _, notLeader := p.Position(replication.AnyEpoch)
		if notLeader != nil {
			continue
		}
		l := leadership{
			Node: view.Config.NodeID, Topic: id.TopicID, Partition: id.Partition,
			HighWatermark: int64(offsets.HighWatermark), EndOffset: int64(offsets.End), Lag: map[int32]int64{},
		}
		for follower, end := range ends {
			if end >= 0 {
				l.Lag[follower] = int64(offsets.End - end)
			}
		}
		if err := p.StorageFailure(); err != nil {
			l.Refusal = err.Error()
		}
		all = append(all, l)
	}
	return all, nil
}

// Status works in any state of the cluster, with no quorum and with no broker running too.
func (c *Cluster) Status(ctx context.Context) *Status {
	image := c.image()
	s := &Status{
		ClusterID: image.ClusterID, Controller: c.controllerID(), Skipped: Duration(c.Skipped()),
		Nodes: c.nodeStatuses(image), Partitions: []PartitionStatus{},
	}
	type key struct {
		topic           metadata.UUID
		partition, node int32
	}
	leaders := map[key]leadership{}
	if via, err := c.informant(); err == nil {
		answers, _ := leadershipInquiry.gather(ctx, c, via, struct{}{})
		for _, l := range slices.Concat(answers...) {
			leaders[key{l.Topic, l.Partition, l.Node}] = l
		}
	}
	for _, t := range image.SortedTopics() {
		for i, p := range t.Partitions {
			l, answered := leaders[key{t.ID, int32(i), p.Leader}]
			if !answered {
				l = leadership{HighWatermark: -1, EndOffset: -1, Lag: map[int32]int64{}}
			}
			silent := !answered && c.nodes[0].Config().IsBroker // A node that is only a controller asks no leader.
			s.Partitions = append(s.Partitions, PartitionStatus{
				Topic: t.Name, Partition: int32(i), Leader: p.Leader, LeaderEpoch: p.LeaderEpoch,
				Replicas: slices.Clone(p.Replicas), ISR: append([]int32{}, p.ISR...), Eligible: append([]int32{}, p.Eligible...),
				MinISR: p.EffectiveMinISR(t.MinISR), HighWatermark: l.HighWatermark, EndOffset: l.EndOffset, Lag: l.Lag,
				Problem: diagnose(&p, t.MinISR, l.Refusal, silent, s.Controller >= 0),
			})
		}
	}
	return s
}

func diagnose(p *metadata.Partition, topicMinISR int, refusal string, silent, hasController bool) string {
	minISR := p.EffectiveMinISR(topicMinISR)
	switch {
	case p.Leader == metadata.NoLeader && len(p.Replicas) == 1:
		return fmt.Sprintf("offline: its only replica is on broker %d; start that", p.Replicas[0])
	case p.Leader == metadata.NoLeader && p.Orphaned():
		return fmt.Sprintf("offline: every replica may have lost data, so the controller waits for all of %v to compare "+
			"their logs; start them, or accept a loss with unclean.leader.election.enable=true", p.Replicas)
	case p.Leader == metadata.NoLeader:
		return fmt.Sprintf("offline: no replica that holds every committed record is running; start one of %v, "+
			"or accept a loss with unclean.leader.election.enable=true", p.Eligible)
	case silent && !hasController:
		return fmt.Sprintf("offline: its leader %d does not answer, and there is no controller to elect another; "+
			"start a majority of the voters", p.Leader)
	case silent:
		return fmt.Sprintf("offline: its leader %d does not answer", p.Leader)
	case refusal != "":
		return "the last write was refused with KAFKA_STORAGE_ERROR: " + refusal
	case len(p.ISR) < minISR:
		missing := slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return slices.Contains(p.ISR, id) })
		return fmt.Sprintf("acks=all is refused with NOT_ENOUGH_REPLICAS, and other writes stay invisible: the ISR has %d "+
			"and min.insync.replicas is %d; bring back a replica of %v, or lower the setting", len(p.ISR), minISR, missing)
	default:
		return ""
	}
}

func (c *Cluster) controllerID() int32 {
	if len(c.nodes) > 1 {
		if n := c.controller(); n != nil && c.hasQuorum() {
			return n.id
		}
		return -1
	}
	if v := c.nodes[0].Voter(); v != nil {
		return v.Leader()
	}
	if b := c.nodes[0].Broker(); b != nil {
		return b.Member().Controller()
	}
	return -1
}

func (c *Cluster) nodeStatuses(image *metadata.Image) []NodeStatus {
	byID := map[int32]NodeStatus{}
	for _, b := range image.Brokers {
		s := NodeStatus{ID: b.ID, Broker: Running, Fenced: b.Fenced}
		if e := b.Endpoints[0]; e.Host != "" {
			s.Address = net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port)))
		} else {
			s.Address = b.PeerAddr
		}
		if b.Stopped {
			s.Broker = Stopped
		} else if b.Fenced {
			s.Broker = Silent
		}
		byID[b.ID] = s
	}
	for _, v := range c.nodes[0].Config().Voters {
		s := byID[v.ID]
		s.ID, s.Voter = v.ID, c.remoteVoterState(v)
		byID[v.ID] = s
	}
	for _, n := range c.nodes {
		byID[n.id] = n.describe(byID[n.id])
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b NodeStatus) int { return int(a.ID) - int(b.ID) })
}

// remoteVoterState goes by whether the voter answers the heartbeats of this process's broker.
func (c *Cluster) remoteVoterState(v config.Voter) State {
	switch b := c.nodes[0].Broker(); {
	case v.ID == c.controllerID() || b != nil && b.Member().Hears(v.Addr):
		return Running
	case b == nil:
		return Unknown
	default:
		return Silent
	}
}

func (n *node) describe(s NodeStatus) NodeStatus {
	state := func(running, paused, isolated bool) State {
		switch {
		case !running:
			return Stopped
		case paused:
			return Paused
		case isolated:
			return Isolated
		default:
			return Running
		}
	}
	if s.ID = n.id; n.Config().IsController {
		s.Voter = state(n.Voter() != nil, n.voterTap.Paused(), n.voterTap.Isolated())
	}
	if n.Config().IsBroker {
		s.Broker = state(n.Broker() != nil, n.brokerTap.Paused(), n.brokerTap.Isolated())
	}
	if n.starting.Load() {
		s.Broker = Starting
	} else if s.Broker == Running && n.lagging.Load() {
		s.Broker = Lagging
	}
	return s
}
