package group

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/protocol"
)

// consumerProtocolType is the protocol type of consumers, as opposed to, say, Connect's workers.
const consumerProtocolType = "consumer"

// The states of a group, as clients see them. The two protocols share the first three.
const (
	stateEmpty               = "Empty"
	stateStable              = "Stable"
	stateDead                = "Dead"
	statePreparingRebalance  = "PreparingRebalance"
	stateCompletingRebalance = "CompletingRebalance"
	stateAssigning           = "Assigning"
	stateReconciling         = "Reconciling"
)

const (
	maxRebalancesKept = 20
	maxCauseRunes     = 500 // A cause may quote a client.
)

// machine is the groups of one shard.
type machine struct {
	*Options
	env         *shard.Env
	groups      map[string]*group
	groupCounts *groupCounts
	pace        *pace
	// inTransaction holds the groups in which each producer has offsets that await its marker.
	inTransaction map[int64]map[string]*group
	// offsetsSeen numbers offset records in the order of the journal.
	offsetsSeen int64
	expiry      shard.Timer
}

// group is what a group keeps when it changes protocol.
type group struct {
	*machine
	id         string
	membership membership // Nil only during a replay, for a group of which just offsets have been seen.

	offsets        offsets
	pendingOffsets map[int64]offsets // By producer id.
	offsetsChecked uint64            // The version of the catalog that the offsets were last held against.
	rebalances     []Rebalance
	departures     []Departure
	memory
}

// Rebalance is the start of one rebalance.
type Rebalance struct {
	At    time.Time
	Epoch int32 // The generation or group epoch that it leads to.
	Cause string
}

// find returns a group, or nil.
func (m *machine) find(id string) *group {
	g := m.groups[id]
	if g != nil {
		g.dropOffsetsOfDeletedTopics()
	}
	return g
}

func errGroupNotFound(id string) error {
	return protocol.Errorf(kerr.GroupIDNotFound, "Group %s not found.", id)
}

// newGroup returns an empty classic group that the machine does not hold yet, so a refusal leaves no trace of it.
func (m *machine) newGroup(id string) (*group, error) {
	if tooLong(id) {
		return nil, kerr.InvalidGroupID
	}
	if m.groupCounts.total() >= m.MaxGroups {
		m.Logger.Warn("refused a new group; delete some, or raise minikafka.max.groups", "group", id, "limit", m.MaxGroups)
		return nil, protocol.Errorf(kerr.PolicyViolation, "This broker has %d groups: see minikafka.max.groups.", m.MaxGroups)
	}
	g := &group{machine: m, id: id, offsets: offsets{}}
	g.membership = newClassicGroup(g)
	return g, nil
}

// keep makes the group one of the machine's.
func (g *group) keep() {
	if g.groups[g.id] == nil {
		g.register()
		g.groupsChanged()
	}
}

func (m *machine) groupsChanged() {
	m.groupCounts.set(m.env.Lease(), len(m.groups))
	m.scheduleExpiry()
}

func (g *group) register() {
	if g.groups == nil {
		g.groups = map[string]*group{}
	}
	g.groups[g.id] = g
}

// noteRebalance logs why a rebalance begins, and keeps the cause for those who ask later.
func (g *group) noteRebalance(epoch int32, cause string) {
	cause = fmt.Sprintf("%.*s", maxCauseRunes, cause)
	g.Logger.Info("group is rebalancing", "group", g.id, "epoch", epoch, "cause", cause)
	if len(g.rebalances) == maxRebalancesKept {
		g.rebalances = slices.Delete(g.rebalances, 0, 1)
	}
	g.rebalances = append(g.rebalances, Rebalance{g.Clock.Now(), epoch, cause})
}
