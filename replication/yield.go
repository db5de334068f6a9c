package replication

import (
	"slices"

	"github.com/minikafka/minikafka/protocol/record"
)

// yieldsTo reports that this leader must not have a follower cut its log, because it may be the leader that has lost
// records. That is so if it was elected after a crash, before the follower was back to be compared with, and has
// written nothing since. It then asks for a new election. The caller holds the lock.
func (p *Partition) yieldsTo(f Fetch) bool {
	end, lastEpoch := p.tail()
	if p.leader == nil || !slices.Contains(p.state.Restarted, p.member.id) || end != p.leader.EpochStart {
		return false
	}
	longer := f.LastEpoch == lastEpoch && f.Offset > end || lastEpoch == record.NoLeaderEpoch && end == 0
	later := f.LastEpoch > lastEpoch && lastEpoch != record.NoLeaderEpoch
	switch {
	case longer, later && slices.Contains(p.state.Eligible, f.Replica):
		p.submitLogEnd()
		return true
	case later:
		// Its later epoch may never have been committed. An eligible replica will tell, so wait for one that runs.
		return slices.ContainsFunc(p.state.Eligible, func(id int32) bool {
			return p.image.IsLive(id) && !slices.Contains(p.state.Offline, id)
		})
	}
	return false
}
