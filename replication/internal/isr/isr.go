// Package isr is a leader's view of its followers: who is in sync, and so how far the log is committed.
// It does no I/O and reads no clock. Between any two calls:
//   - Every replica that the controller may believe to be in sync holds the log up to the high watermark. So a
//     proposed addition counts at once, and a proposed removal counts until it is committed.
//   - At most one proposal is open. It stays open until the partition epoch moves, whatever becomes of the request.
package isr

import (
	"fmt"
	"slices"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

// Follower is what a leader knows of another replica, all of it learnt from that replica's fetches.
type Follower struct {
	ID          int32
	BrokerEpoch int64
	LogStart    record.Offset
	LogEnd      record.Offset // The offset of its last fetch; record.NoOffset before the first.
	CaughtUpAt  time.Time

	fetchedAt  time.Time
	endAtFetch record.Offset // The leader's log end at fetchedAt.
	keepingUp  bool          // It is outside the ISR, but keeps pace with the writes.
}

// Proposal is an ISR that the controller is asked to commit.
type Proposal struct {
	Epoch       int32
	ISR         []int32
	JoinerEpoch int64
	Reason      string
}

// Tracker lasts for one leader epoch.
type Tracker struct {
	Followers  []Follower
	Open       *Proposal
	EpochStart record.Offset // The log end when this leader took office.

	state  metadata.Partition
	minISR int
}

// NewTracker starts with no followers: call Update.
func NewTracker(epochStart record.Offset) *Tracker { return &Tracker{EpochStart: epochStart} }

// Update takes in what the controller has committed.
func (t *Tracker) Update(state metadata.Partition, topicMinISR int, now time.Time) {
	if t.Open != nil && state.Epoch != t.Open.Epoch {
		t.Open = nil
	}
	var followers []Follower
	for _, id := range state.Replicas {
		if id == state.Leader {
			continue
		}
		f := Follower{ID: id, LogStart: record.NoOffset, LogEnd: record.NoOffset, endAtFetch: record.NoOffset}
		if known := t.follower(id); known != nil {
			f = *known
		}
		if slices.Contains(state.ISR, id) && !slices.Contains(t.state.ISR, id) {
			f.CaughtUpAt = now // A new member gets the whole of replica.lag.time.max.ms.
		}
		f.keepingUp = false
		followers = append(followers, f)
	}
	t.Followers, t.state, t.minISR = followers, state, state.EffectiveMinISR(topicMinISR)
}

func (t *Tracker) follower(id int32) *Follower {
	for i := range t.Followers {
		if t.Followers[i].ID == id {
			return &t.Followers[i]
		}
	}
	return nil
}

// MinISR is min.insync.replicas, capped at the number of replicas.
func (t *Tracker) MinISR() int { return t.minISR }

// BelowMinimum reports that the ISR is too small for anything to be committed.
func (t *Tracker) BelowMinimum() bool { return len(t.state.ISR) < t.minISR }

// Appending notes a write at oldEnd. Followers that were there have been caught up until now, however long ago they
// last named this partition in a fetch.
func (t *Tracker) Appending(oldEnd record.Offset, now time.Time) {
	for i := range t.Followers {
		if f := &t.Followers[i]; f.LogEnd == oldEnd {
			f.CaughtUpAt = now
		}
	}
}

// Fetch is one follower's request for one partition.
type Fetch struct {
	Replica     int32
	BrokerEpoch int64
	Offset      record.Offset
	LogStart    record.Offset
	Live        bool // This run of the broker is registered and not fenced.
}

// StepsBack reports that a fetch claims less than the same follower's last one did.
func (t *Tracker) StepsBack(fetch Fetch) bool {
	f := t.follower(fetch.Replica)
	return f != nil && (fetch.Offset < f.LogEnd || fetch.LogStart < f.LogStart)
}

// Fetched notes that a follower holds everything below the offset that it asks for. It reports false if the sender is
// no follower, or an earlier run of one. It may open a proposal to let the follower in.
func (t *Tracker) Fetched(fetch Fetch, highWatermark, logEnd record.Offset, now time.Time) bool {
	f := t.follower(fetch.Replica)
	if f == nil || fetch.BrokerEpoch < f.BrokerEpoch {
		return false
	}
	// Under steady writes a healthy follower is never at the end, but it is where the end was when it last asked.
	keptPace := f.endAtFetch != record.NoOffset && fetch.Offset >= f.endAtFetch
	if fetch.Offset >= logEnd {
		f.CaughtUpAt = now
	} else if keptPace && f.fetchedAt.After(f.CaughtUpAt) {
		f.CaughtUpAt = f.fetchedAt
	}
	f.BrokerEpoch, f.LogStart, f.LogEnd = fetch.BrokerEpoch, fetch.LogStart, fetch.Offset
	f.fetchedAt, f.endAtFetch = now, logEnd

	candidate := fetch.Live && !slices.Contains(t.state.ISR, f.ID)
	f.keepingUp = candidate && keptPace
	// A new leader's high watermark may be behind its predecessor's; the start of its epoch is not.
	if candidate && t.Open == nil && f.LogEnd >= max(highWatermark, t.EpochStart) {
		t.Open = &Proposal{
			Epoch: t.state.Epoch, ISR: append(slices.Clip(t.state.ISR), f.ID), JoinerEpoch: f.BrokerEpoch,
			Reason: fmt.Sprintf("broker %d caught up", f.ID),
		}
	}
	return true
}

// CheckLag may open a proposal to drop the followers that have not been caught up for maxLag.
func (t *Tracker) CheckLag(logEnd record.Offset, maxLag time.Duration, now time.Time) {
	var lagging []int32
	for i := range t.Followers {
		f := &t.Followers[i]
		if f.LogEnd != logEnd && now.Sub(f.CaughtUpAt) > maxLag {
			f.keepingUp = false
			if slices.Contains(t.state.ISR, f.ID) {
				lagging = append(lagging, f.ID)
			}
		}
	}
	if len(lagging) > 0 && t.Open == nil {
		t.Open = &Proposal{
			Epoch: t.state.Epoch,
			ISR:   slices.DeleteFunc(slices.Clone(t.state.ISR), func(id int32) bool { return slices.Contains(lagging, id) }),
			Reason: fmt.Sprintf("%v did not catch up within replica.lag.time.max.ms=%d",
				lagging, maxLag.Milliseconds()),
		}
	}
}

// Committed is how far the high watermark may go: the least log end of all who count. It is record.NoOffset while
// the ISR is below its minimum, which is what lets the controller elect a replica that has left it (KIP-966).
//
// A follower that keeps up from outside counts too, or steady writes would keep the high watermark out of its reach.
func (t *Tracker) Committed(logEnd record.Offset) record.Offset {
	if t.BelowMinimum() {
		return record.NoOffset
	}
	for i := range t.Followers {
		f := &t.Followers[i]
		if f.keepingUp || slices.Contains(t.state.ISR, f.ID) || t.Open != nil && slices.Contains(t.Open.ISR, f.ID) {
			logEnd = min(logEnd, f.LogEnd)
		}
	}
	return logEnd
}
