package controller

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
)

// A folder that was copied while its broker ran, and then put back, looks just as it would after a crash. So a replica
// that has restarted without a clean stop leads only after its log has been compared with those of the others.

// electRestarted chooses among eligible replicas that have all restarted, once every running replica has reported.
func (r *revision) electRestarted() string {
	running := slices.DeleteFunc(slices.Clone(r.Replicas), func(id int32) bool { return !r.canServe(id) })
	if len(running) == 1 {
		r.UnsureEpoch = r.LeaderEpoch + 1
		r.leadAlone(running[0])
		return "elected from the eligible leader replicas"
	}
	ends, complete := r.logEndsOf(running)
	if !complete {
		return fmt.Sprintf("waiting to compare the logs of %v", running)
	}
	eligible, _ := r.logEndsOf(within(running, r.Eligible))
	best := slices.MaxFunc(eligible, compareLogs)
	for _, other := range ends {
		// Within one epoch, the longer log holds all of the shorter one.
		if (other.LastEpoch == best.LastEpoch || best.Offset == 0) && compareLogs(other, best) > 0 {
			best = other
		}
	}
	for _, e := range eligible {
		if compareLogs(e, best) < 0 { // What it lacks may have been committed.
			r.Eligible = without(r.Eligible, e.Replica)
		}
	}
	r.leadAlone(best.Replica)
	return "elected for the longest log among the running replicas"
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
	r.d.warnf("broker %d has lost records of %s-%d, which is committed up to offset %d; it will copy them from the "+
		"next leader", replica, r.topic.Name, r.index, committed)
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
