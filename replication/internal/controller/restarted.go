package controller

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
)

// A folder that was copied while its broker ran, and then put back, may look just as it would after a crash. So a
// replica that has restarted without a clean stop leads only once it is clear that no other holds more.

// electRestarted chooses among eligible replicas that have all restarted, once every running replica has reported.
func (r *revision) electRestarted(uncleanAllowed func() bool) string {
	running := slices.DeleteFunc(slices.Clone(r.Replicas), func(id int32) bool { return !r.canServe(id) })
	ends, complete := r.logEndsOf(running)
	if !complete {
		return fmt.Sprintf("waiting to compare the logs of %v", running)
	}
	eligible, _ := r.logEndsOf(within(running, r.Eligible))
	best := slices.MaxFunc(eligible, compareLogs)
	for _, other := range ends {
		if extends(other, best) {
			best = other
		}
	}
	awaited := slices.DeleteFunc(without(r.Replicas, running...), func(id int32) bool { return !r.mayHoldMore(id, best) })
	if len(awaited) > 0 && uncleanAllowed() {
		return r.leadUncleanly(best.Replica)
	}
	if len(awaited) > 0 {
		return fmt.Sprintf("waiting to compare the logs of %v, which may hold more", awaited)
	}
	for _, e := range eligible {
		if compareLogs(e, best) < 0 { // What it lacks may have been committed.
			r.Eligible = without(r.Eligible, e.Replica)
		}
	}
	r.leadAlone(best.Replica)
	return "elected for the longest log among the running replicas"
}

// mayHoldMore reports that a replica which is not running may hold committed records that the best log lacks.
func (r *revision) mayHoldMore(absent int32, best metadata.LogEnd) bool {
	if slices.Contains(r.Offline, absent) || r.d.Brokers[absent] == nil {
		return false // It is not expected back.
	}
	if ends, reported := r.logEndsOf([]int32{absent}); reported {
		return extends(ends[0], best)
	}
	if r.Bound.Covers(absent) {
		return !reaches(best, r.Bound.EpochEnd)
	}
	return r.countWitnesses(absent) < 2 // Of two, one is no copy, and so has all that the absent one has.
}

// countWitnesses counts the compared replicas that stayed in sync for at least as long as an absent one. One that lacks
// committed records does not count: if its Raft log is a copy too, the metadata may be wrong about who left first.
func (r *revision) countWitnesses(absent int32) (witnesses int) {
	committed := committedIn(r.LogEnds)
	for _, e := range r.LogEnds {
		leftLater := slices.Index(r.Left, e.Replica) > slices.Index(r.Left, absent)
		if e.Offset >= committed && (leftLater || slices.Contains(r.Eligible, e.Replica)) {
			witnesses++
		}
	}
	return witnesses
}

// extends reports that a log holds all of a shorter one, and more. A later epoch alone does not show that, since its
// records may never have been committed, and may have replaced some that were committed afterwards.
func extends(long, short metadata.LogEnd) bool {
	if long.HasHoles || compareLogs(long, short) <= 0 {
		return false
	}
	if long.LastEpoch == short.LastEpoch || short.Offset <= long.HighWatermark {
		return true
	}
	return slices.ContainsFunc(long.Earlier, func(e metadata.EpochEnd) bool {
		return e.Epoch == short.LastEpoch && e.Offset >= short.Offset
	})
}

// reaches goes by the offset alone if either log was empty, and so had no epoch.
func reaches(log metadata.LogEnd, place metadata.EpochEnd) bool {
	if log.LastEpoch == place.Epoch || min(log.LastEpoch, place.Epoch) < 0 {
		return log.Offset >= place.Offset
	}
	return log.LastEpoch > place.Epoch
}

// trimBound takes back what the bound no longer promises: a replica that runs may fetch more at any time.
func (r *revision) trimBound() {
	switch {
	case r.Bound == nil:
	case r.Bound.Frozen && !r.BelowMinimum(r.topic.MinISR):
		r.Bound = nil
	case slices.ContainsFunc(r.Bound.Absent, r.d.IsLive):
		absent := slices.DeleteFunc(slices.Clone(r.Bound.Absent), r.d.IsLive)
		r.Bound = &metadata.Bound{EpochEnd: r.Bound.EpochEnd, Absent: absent}
		if len(absent) == 0 {
			r.Bound = nil
		}
	}
}

// dropShortReplicas takes from the eligible set each replica whose log ends below another's high watermark.
func (r *revision) dropShortReplicas() {
	committed := committedIn(r.LogEnds)
	for _, e := range r.LogEnds {
		if e.Offset < committed && slices.Contains(r.Eligible, e.Replica) {
			r.Eligible = without(r.Eligible, e.Replica)
			r.warnOfLoss(e.Replica, committed)
		}
	}
}

// considerObjection deposes a leader that has asked a follower to drop committed records, or that has itself seen a
// longer log. That is safe only while the leader is among the restarted replicas, since it has then committed nothing.
func (r *revision) considerObjection(follower int32, end metadata.LogEnd) {
	leader := r.Leader
	if !slices.Contains(r.Restarted, leader) || !r.canServe(follower) {
		return
	}
	if follower == leader {
		r.setISR([]int32{})
		r.commit(fmt.Sprintf("broker %d has seen a longer log than its own", leader))
		return
	}
	r.warnOfLoss(leader, end.HighWatermark)
	// Whoever has joined the ISR since has only been compared with that leader.
	r.ISR, r.Leader, r.deposed = []int32{}, metadata.NoLeader, true
	if len(r.Eligible) == 0 {
		r.leadAlone(follower)
	}
	r.commit(fmt.Sprintf("broker %d holds committed records that broker %d has lost", follower, leader))
}

func (r *revision) warnOfLoss(replica int32, committed int64) {
	warning := r.newNotef("broker %d has lost records of %s, which is committed up to offset %d; it will copy them from "+
		"the next leader", replica, r.String(), committed)
	r.d.Warnings = append(r.d.Warnings, warning)
}

// logEndsOf returns the reports of some replicas, and whether all of them have reported.
func (r *revision) logEndsOf(replicas []int32) (ends []metadata.LogEnd, complete bool) {
	for _, id := range replicas {
		if i := slices.IndexFunc(r.LogEnds, func(e metadata.LogEnd) bool { return e.Replica == id }); i >= 0 {
			ends = append(ends, r.LogEnds[i])
		}
	}
	return ends, len(ends) == len(replicas)
}

func (r *revision) forgetLogEnd(replica int32) {
	r.LogEnds = slices.DeleteFunc(slices.Clone(r.LogEnds), func(e metadata.LogEnd) bool { return e.Replica == replica })
}

// committedIn is the highest offset that any of the replicas knows to be committed.
func committedIn(ends []metadata.LogEnd) (offset int64) {
	for _, e := range ends {
		offset = max(offset, min(e.HighWatermark, e.Offset))
	}
	return offset
}

// compareLogs ranks logs by their last epoch, then by their end, and then puts a whole log above one with holes.
func compareLogs(a, b metadata.LogEnd) int {
	order := cmp.Or(cmp.Compare(a.LastEpoch, b.LastEpoch), cmp.Compare(a.Offset, b.Offset))
	switch {
	case order != 0 || a.HasHoles == b.HasHoles:
		return order
	case a.HasHoles:
		return -1
	}
	return 1
}
