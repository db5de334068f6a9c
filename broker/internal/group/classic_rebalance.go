package group

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

// rebalance begins a join phase, unless one is under way, and ends it if nobody is missing.
func (g *classicGroup) rebalance(cause string) {
	first := g.state == stateEmpty
	if g.state != statePreparingRebalance {
		g.beginJoinPhase(cause)
	}
	if first && !g.delayed {
		g.endJoinPhase() // Only the initial delay makes the first member wait, even for those who are invited.
	}
	g.endJoinPhaseIfAllJoined()
}

func (g *classicGroup) beginJoinPhase(cause string) {
	g.noteRebalance(g.generation+1, cause)
	for _, m := range g.members {
		m.owesASync = false
		if g.state == stateCompletingRebalance {
			m.assignment = nil
			g.answerSync(m, refusedSync(kerr.RebalanceInProgress))
		}
	}
	if g.state == stateEmpty && g.InitialRebalanceDelay > 0 {
		g.awaitNewcomers(g.InitialRebalanceDelay, g.rebalanceTimeout()-g.InitialRebalanceDelay)
	} else {
		g.env.Schedule(&g.phase, g.rebalanceTimeout(), g.endJoinPhase)
	}
	g.enter(statePreparingRebalance)
}

// awaitNewcomers keeps a new group's first join phase open for as long as members keep coming (KIP-134).
func (g *classicGroup) awaitNewcomers(delay, remaining time.Duration) {
	arrivals := g.arrivals
	g.delayed = true
	g.env.Schedule(&g.phase, delay, func() {
		if g.arrivals > arrivals && remaining > 0 {
			g.awaitNewcomers(min(g.InitialRebalanceDelay, remaining), remaining-g.InitialRebalanceDelay)
		} else {
			g.endJoinPhase()
		}
	})
}

// rebalanceTimeout is the longest that any member asked for.
func (g *classicGroup) rebalanceTimeout() time.Duration {
	var longest int32
	for _, m := range g.members {
		longest = max(longest, m.rebalanceTimeoutMillis)
	}
	return millis(longest)
}

func (g *classicGroup) endJoinPhaseIfAllJoined() {
	if g.state == statePreparingRebalance && !g.delayed && g.joining == len(g.members) && len(g.invited) == 0 {
		g.endJoinPhase()
	}
}

// endJoinPhase starts the next generation with the members that have joined, and with the static ones, whom only
// their session timeout removes.
func (g *classicGroup) endJoinPhase() {
	g.env.Cancel(&g.phase)
	g.delayed = false
	for _, m := range g.members {
		if m.heldJoin == nil && m.instanceID == "" {
			g.remove(m, "did not rejoin within the rebalance timeout")
		}
	}
	switch {
	case len(g.members) == 0:
		g.generation++
		g.protocol = ""
		g.enter(stateEmpty)
		g.store()
	case g.joining == 0: // Nobody is here to lead.
		g.env.Schedule(&g.phase, max(g.rebalanceTimeout(), g.MinSessionTimeout), g.endJoinPhase)
	default:
		g.beginSyncPhase()
	}
}

func (g *classicGroup) beginSyncPhase() {
	members := g.byArrival()
	if leader := g.members[g.leader]; leader == nil || leader.heldJoin == nil {
		g.leader = members[slices.IndexFunc(members, func(m *classicMember) bool { return m.heldJoin != nil })].id
	}
	g.generation++
	g.protocol = g.electProtocol()
	g.enter(stateCompletingRebalance)
	for _, m := range members {
		g.answerJoin(m, g.joined(m))
		g.renewSession(m)
		m.owesASync = true
	}
	g.env.Schedule(&g.phase, g.rebalanceTimeout(), g.endSyncPhase)
}

// endSyncPhase removes the members that never fetched their assignment, since nobody reads their partitions.
func (g *classicGroup) endSyncPhase() {
	var cause string
	for _, m := range g.byArrival() {
		if m.owesASync {
			const why = "did not sync within the rebalance timeout"
			cause = "member " + m.id + " " + why
			g.remove(m, why)
		}
	}
	if cause != "" {
		g.rebalance(cause)
	}
}
