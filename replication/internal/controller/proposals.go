package controller

import (
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
)

// Proposal is what a replica asks of the controller about one partition. It sets one of ISR, Bound, LogEnd, Start,
// LaterEpoch, Offline and LostRecords.
type Proposal struct {
	Topic metadata.UUID `json:"topic"`
	Index int32         `json:"index"`

	Epoch  int32   `json:"epoch"` // The partition epoch that ISR or Bound builds on.
	ISR    []int32 `json:"isr,omitempty"`
	Reason string  `json:"reason,omitempty"`
	// JoinerEpoch is the broker epoch of the run that caught up, if the ISR gains a replica.
	JoinerEpoch int64 `json:"joinerEpoch,omitempty"`

	Bound *metadata.Bound `json:"bound,omitempty"`

	LeaderEpoch int32 `json:"leaderEpoch"` // In which LogEnd or Start was read.
	// LogEnd is a report for an election. While there is a leader, it says that the leader may have lost records.
	LogEnd *metadata.LogEnd `json:"logEnd,omitempty"`
	Start  int64            `json:"start,omitempty"` // A user has deleted the records below it.

	LaterEpoch int32 `json:"laterEpoch,omitempty"` // The leader's log holds this epoch, which is above the partition's.

	Offline     bool `json:"offline,omitempty"`     // The replica's disk has failed it.
	LostRecords bool `json:"lostRecords,omitempty"` // The replica lacks committed records.
}

// Consider decides on a broker's proposal. There is no reply: the broker sees the outcome in the image.
func (d *Decision) Consider(from int32, p Proposal) {
	t := d.TopicByID(p.Topic)
	if t.Partition(p.Index) == nil {
		return
	}
	switch r := d.revise(t, p.Index); {
	case !slices.Contains(r.Replicas, from):
	case p.Offline:
		r.Offline = append(without(r.Offline, from), from)
		r.withdraw(from, true)
		r.commit(fmt.Sprintf("the disk of broker %d has failed it", from))
	case p.LostRecords:
		if !slices.Equal(r.ISR, []int32{from}) {
			r.withdraw(from, false)
			r.commit(fmt.Sprintf("broker %d has lost records", from))
		}
	case p.LaterEpoch > 0:
		r.passEpoch(p.LaterEpoch)
		r.commit("its log holds a later epoch")
	case p.LogEnd != nil:
		r.considerLogEnd(from, p)
	case p.Start > 0:
		if r.LeaderEpoch == p.LeaderEpoch {
			r.Start = max(r.Start, p.Start)
			r.commit("records were deleted")
		}
	case r.Leader != from || r.Epoch != p.Epoch:
	case p.Bound != nil:
		r.Bound = p.Bound
		r.commit("its leader noted how far the others can have come")
	default:
		r.considerISR(p)
	}
}

// considerISR raises the epoch even when it refuses. A leader thus needs one rule only, that a proposal is open until
// the epoch moves, and a delayed copy of a refused proposal can never commit later.
func (r *revision) considerISR(p Proposal) {
	r.touched = true
	if r.admissible(p) {
		r.setISR(p.ISR)
	}
	r.commit(p.Reason)
}

func (r *revision) admissible(p Proposal) bool {
	for _, id := range without(p.ISR, r.ISR...) {
		// A follower that has restarted since it caught up may have lost what it fetched (KIP-903).
		if !r.canServe(id) || r.d.Brokers[id].Epoch != p.JoinerEpoch {
			return false
		}
	}
	return slices.Contains(p.ISR, r.Leader) && len(within(r.Replicas, p.ISR)) == len(p.ISR)
}

func (r *revision) considerLogEnd(from int32, p Proposal) {
	switch {
	case r.LeaderEpoch != p.LeaderEpoch || p.LogEnd.Replica != from:
	case r.Leader != metadata.NoLeader:
		r.considerObjection(from, *p.LogEnd)
	case r.WantsLogEnds() && !r.HasReported(from):
		r.LogEnds = append(slices.Clip(r.LogEnds), *p.LogEnd)
		r.commit("its replicas reported their logs")
	}
}
