package group

import (
	"maps"
	"slices"
)

func (g *consumerGroup) reconcile(m *consumerMember, owned partitionSet) {
	target := g.wantedTarget(m)
	if m.phase == phaseStable && m.epoch == g.targetEpoch && m.assigned.equal(target) {
		return
	}
	from := m.progress
	free := func(p partition) bool { return g.owners[p] == nil || g.owners[p] == m }
	to := step(from, target, owned, g.targetEpoch, free)
	if to.phase == from.phase && to.epoch == from.epoch && to.assigned.equal(from.assigned) {
		return
	}
	g.setProgress(m, to)
	g.env.Cancel(&m.deadline)
	g.demandRevocation(m)
}

// wantedTarget is the member's target, less the topics that it has dropped since the assignor last ran.
func (g *consumerGroup) wantedTarget(m *consumerMember) partitionSet {
	if g.epoch == g.targetEpoch {
		return m.target
	}
	catalog, subscription, wanted := g.Catalog(), g.subscriptionOf(m), maps.Clone(m.target)
	maps.DeleteFunc(wanted, func(p partition, _ int32) bool {
		topic, _ := catalog.TopicByID(p.topicID)
		_, subscribed := slices.BinarySearch(subscription, topic.Name)
		return !subscribed
	})
	return wanted
}

func (g *consumerGroup) demandRevocation(m *consumerMember) {
	if m.phase == phaseUnrevoked && m.classic == nil {
		g.demand(m, "revoke its partitions")
	}
}

func (g *consumerGroup) setProgress(m *consumerMember, to progress) {
	g.unclaim(m)
	m.progress, m.assignedAt = to, g.Clock.Now()
	g.claim(m)
	g.storeProgress(m)
}

// targetIsFree reports whether no other member holds any of this one's target.
func (g *consumerGroup) targetIsFree(m *consumerMember) bool {
	for p := range m.target {
		if owner := g.owners[p]; owner != nil && owner != m {
			return false
		}
	}
	return true
}
