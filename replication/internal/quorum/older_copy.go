package quorum

// A log that ends before the last entry that its voter once applied has been put back from a copy. The voter may have
// forgotten a vote or the deciding copy of an entry, so it abstains, as one with an empty log does.

import "fmt"

// Forgotten is how many entries this voter once applied and now lacks. It is 0 again once the voter has heard from
// another leader, or has itself committed a change.
func (q *Quorum) Forgotten() uint64 { return q.forgotten.Load() }

// noticeOlderCopy runs before Raft does. An empty log is no copy.
func (q *Quorum) noticeOlderCopy() error {
	last, err := q.options.Storage.lastIndex()
	if applied := q.options.Applied; err == nil && last > 0 && last < applied {
		q.forgotten.Store(applied - last)
		q.options.Logger.Warn(fmt.Sprintf("the Raft log is an older copy: it ends at entry %d, and this node has seen "+
			"entry %d", last, applied))
	}
	return err
}

// mustStandIn ends the abstention of an older copy when too few other logs are sound to elect a leader. The longest
// copies go first, and only as many as make a majority, so the newest log that is left wins the election.
func (q *Quorum) mustStandIn(answers map[int32]Status, silent []int32) bool {
	if q.Forgotten() == 0 || len(silent) > 0 || countVoting(answers) > len(q.options.Voters)/2 {
		return false
	}
	abstaining := map[int32]Status{}
	for id, s := range answers {
		if !s.Voting {
			abstaining[id] = s
		}
	}
	return isFirstCandidate(q.options.ID, q.raft.LastIndex(), abstaining)
}

// forgetOlderCopy leaves the older copy to the voter that has been elected, since this one's log will follow it.
func (q *Quorum) forgetOlderCopy() {
	for wait := firstPollInterval; q.Forgotten() > 0 && q.pause(wait); wait = longer(wait) {
		if s := q.Status(); s.Leader >= 0 && s.Leader != q.options.ID {
			q.forgotten.Store(0)
		}
	}
}
