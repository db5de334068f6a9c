package quorum

// A log that ends before the last entry that its voter once applied has been put back from a copy. The voter may have
// forgotten a vote or the deciding copy of an entry, so it abstains, as one with an empty log does.

import (
	"context"
	"fmt"
)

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
	if !q.tellOthers() {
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

// tellOthers reports whether every other voter now knows how far the log once went. One of them may win the election
// without knowing that it lacks entries, because it had stopped before those were written.
func (q *Quorum) tellOthers() bool {
	ctx, cancel := context.WithTimeout(q.ctx, rpcTimeout)
	defer cancel()
	for _, id := range q.options.Voters {
		if id != q.options.ID && q.options.Tell(ctx, id, q.options.Applied) != nil {
			return false
		}
	}
	return true
}

// Hear takes in what another voter has sent with [Options.Tell]. It matters only to the next election.
func (q *Quorum) Hear(applied uint64) {
	for heard := q.heard.Load(); heard < applied && q.Status().Leader < 0; heard = q.heard.Load() {
		q.heard.CompareAndSwap(heard, applied)
	}
}

// compareWithHeard runs before each commit. A leader with a whole log has applied all that any voter ever did.
func (q *Quorum) compareWithHeard(applied uint64) {
	if heard := q.heard.Load(); heard > applied {
		q.forgotten.Store(max(q.Forgotten(), heard-applied))
	}
}

// forgetOlderCopy leaves the older copy to the voter that has been elected, since this one's log will follow it.
func (q *Quorum) forgetOlderCopy() {
	for wait := firstPollInterval; q.Forgotten() > 0 && q.pause(wait); wait = longer(wait) {
		if s := q.Status(); s.Leader >= 0 && s.Leader != q.options.ID {
			q.forgotten.Store(0)
		}
	}
}
