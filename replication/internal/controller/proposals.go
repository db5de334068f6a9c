package controller

import (
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
)

// Proposal is what a replica asks of the controller about one partition: a leader proposes an ISR, and a replica of
// an orphaned partition reports its log end.
type Proposal struct {
	Topic metadata.UUID `json:"topic"`
	Index int32         `json:"index"`

	Epoch  int32   `json:"epoch"` // The partition epoch that the ISR builds on.
	ISR    []int32 `json:"isr,omitempty"`
	Reason string  `json:"reason,omitempty"`
	// JoinerEpoch is the broker epoch of the run that caught up, if the ISR gains a replica.
	JoinerEpoch int64 `json:"joinerEpoch,omitempty"`

	LeaderEpoch int32            `json:"leaderEpoch"` // The leaderless spell in which the log end was read.
	LogEnd      *metadata.LogEnd `json:"logEnd,omitempty"`
}

// Consider decides on a broker's proposal. There is no reply: the broker sees the outcome in the image.
func (d *Decision) Consider(from int32, p Proposal) {
	t := d.TopicByID(p.Topic)
	if t.Partition(p.Index) == nil {
		return
	}
	switch r := d.revise(t, p.Index); {
	case p.LogEnd != nil:
		r.considerLogEnd(from, p)
	case r.Leader == from && r.Epoch == p.Epoch:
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
		if !r.d.IsLive(id) || r.d.Brokers[id].Epoch != p.JoinerEpoch {
			return false
		}
	}
	return slices.Contains(p.ISR, r.Leader) && len(within(r.Replicas, p.ISR)) == len(p.ISR)
}

func (r *revision) considerLogEnd(from int32, p Proposal) {
	reported := slices.ContainsFunc(r.LogEnds, func(e metadata.LogEnd) bool { return e.Replica == from })
	if !r.Orphaned() || r.LeaderEpoch != p.LeaderEpoch || reported || p.LogEnd.Replica != from {
		return
	}
	r.LogEnds = append(slices.Clip(r.LogEnds), *p.LogEnd)
	r.commit("its replicas reported their logs")
}
