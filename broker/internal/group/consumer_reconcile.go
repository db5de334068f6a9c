package group

import (
	"iter"
	"maps"
	"slices"
)

// phase says what keeps a member from its target. The numbers are those of Kafka's records.
type phase int8

const (
	phaseStable     phase = 0
	phaseUnrevoked  phase = 1 // It has yet to give something up.
	phaseUnreleased phase = 2 // Another member has yet to.
)

// progress is how far a member has come toward its target.
type progress struct {
	phase                phase
	epoch, previousEpoch int32
	assigned, revoking   partitionSet
}

// held visits the partitions that the member may be reading.
func (p *progress) held() iter.Seq[partition] {
	return func(yield func(partition) bool) {
		for _, set := range []partitionSet{p.assigned, p.revoking} {
			for partition := range set {
				if !yield(partition) {
					return
				}
			}
		}
	}
}

// stillOwns reports whether a member may own any of these partitions. If it does not say what it owns, it may.
func stillOwns(owned, partitions partitionSet) bool {
	for p := range partitions {
		if owned == nil || owned.has(p) {
			return true
		}
	}
	return false
}

// step moves a member toward its target. It first gives up what is no longer its own, at its old epoch. Only then does
// it move to the target's epoch, and get each new partition as soon as that is free.
func step(from progress, target, owned partitionSet, targetEpoch int32, free func(partition) bool) progress {
	if stillOwns(owned, from.revoking) {
		return from
	}
	to := progress{epoch: from.epoch, previousEpoch: from.epoch, assigned: partitionSet{}, revoking: partitionSet{}}
	for p, since := range from.assigned {
		if target.has(p) {
			to.assigned[p] = since
		} else {
			to.revoking[p] = since
		}
	}
	if stillOwns(owned, to.revoking) {
		to.phase = phaseUnrevoked
		return to
	}
	to.epoch, to.revoking = targetEpoch, nil
	for p := range target {
		switch {
		case to.assigned.has(p):
		case free(p):
			to.assigned[p] = targetEpoch
		default:
			to.phase = phaseUnreleased
		}
	}
	return to
}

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
