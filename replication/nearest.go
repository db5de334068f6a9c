package replication

import (
	"slices"

	"github.com/minikafka/minikafka/protocol/record"
)

// NearestFollower picks the follower that a consumer should read from an offset on, in place of this leader
// (KIP-392). Of those that are near, in sync and hold that offset, it is the one that has come furthest.
func (p *Partition) NearestFollower(offset record.Offset, isNear func(broker int32) bool) (id int32, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.leader == nil || isNear(p.state.Leader) {
		return 0, false
	}
	furthest := record.NoOffset
	for _, f := range p.leader.Followers {
		holds := f.LogEnd != record.NoOffset && f.LogStart <= offset && offset <= f.LogEnd
		if holds && f.LogEnd > furthest && slices.Contains(p.state.ISR, f.ID) && isNear(f.ID) {
			id, furthest = f.ID, f.LogEnd
		}
	}
	return id, furthest != record.NoOffset
}
