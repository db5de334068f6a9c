package nodes

import (
	"maps"
	"net"
	"slices"
	"strconv"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
)

// Controller is the id of the voter that leads, or -1.
func (s *Set) Controller() int32 {
	if len(s.nodes) > 1 {
		if n := s.controller(); n != nil && s.hasQuorum() {
			return n.id
		}
		return -1
	}
	if v := s.nodes[0].Voter(); v != nil {
		return v.Leader()
	}
	if b := s.nodes[0].Broker(); b != nil {
		return b.Member().Controller()
	}
	return -1
}

// States describes every node of the cluster, in the order of their ids.
func (s *Set) States() []api.NodeStatus {
	byID := map[int32]api.NodeStatus{}
	for _, b := range s.Metadata().Brokers {
		status := api.NodeStatus{ID: b.ID, Broker: api.Running, Fenced: b.Fenced}
		if e := b.Endpoints[0]; e.Host != "" {
			status.Address = net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port)))
		} else {
			status.Address = b.PeerAddr
		}
		if b.Stopped {
			status.Broker = api.Stopped
		} else if b.Fenced {
			status.Broker = api.Silent
		}
		byID[b.ID] = status
	}
	for _, v := range s.nodes[0].Config().Voters {
		status := byID[v.ID]
		status.ID, status.Voter = v.ID, s.remoteVoterState(v)
		byID[v.ID] = status
	}
	for _, n := range s.nodes {
		byID[n.id] = n.describe(byID[n.id])
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b api.NodeStatus) int { return int(a.ID) - int(b.ID) })
}

// remoteVoterState goes by whether the voter answers the heartbeats of this process's broker.
func (s *Set) remoteVoterState(v config.Voter) api.State {
	switch b := s.nodes[0].Broker(); {
	case v.ID == s.Controller() || b != nil && b.Member().Hears(v.Addr):
		return api.Running
	case b == nil:
		return api.Unknown
	default:
		return api.Silent
	}
}
