package quorum

import (
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"github.com/minikafka/minikafka/internal/clock"
)

// turnLength is the head start that each voter has on the next, which is ample for an election.
const turnLength = 25 * time.Millisecond

// watchLeader stands as soon as the leader has been silent for the timeout. Raft by itself looks at random times,
// up to three timeouts later. The voters take turns, so that they do not split the vote.
func (q *Quorum) watchLeader() {
	rank := slices.Index(slices.Sorted(slices.Values(q.options.Voters)), q.options.ID)
	missed := func() bool {
		heard := q.raft.LastContact()
		return q.raft.State() == raft.Follower && !heard.IsZero() && time.Since(heard) > heartbeatInterval*3/2
	}
	for {
		wait, began := clock.UntilBeat(heartbeatInterval), time.Now()
		if !clock.Sleep(q.ctx, wait) {
			return
		}
		q.noteDelay(time.Since(began) - wait)
		if leader := q.Status().Leader; q.heard.Load() > 0 && leader >= 0 && leader != q.options.ID {
			q.heard.Store(0) // That one has heard it too.
		}
		if missed() && clock.Sleep(q.ctx, time.Duration(rank+1)*turnLength) && missed() {
			q.standNow()
		}
	}
}

// noteDelay backs the timeouts off after a long delay, and lets them come down again after short ones.
func (q *Quorum) noteDelay(delay time.Duration) {
	q.backoff.note(delay)
	q.setTimeouts(0)
}

// standNow starts an election, unless a leader has been heard from within the timeout. Raft has no call for that,
// but it looks at once whenever its timeout is lowered.
func (q *Quorum) standNow() {
	q.setTimeouts(time.Nanosecond)
	q.setTimeouts(0)
}

// setTimeouts gives Raft the timeouts that hold now. A leader keeps the short ones, which pace its heartbeats.
func (q *Quorum) setTimeouts(extra time.Duration) {
	<-q.started
	timeout := q.options.timeout()
	if q.raft.State() != raft.Leader {
		timeout = max(timeout, q.backoff.timeout())
	}
	c := q.raft.ReloadableConfig()
	if c.HeartbeatTimeout != timeout+extra {
		c.HeartbeatTimeout, c.ElectionTimeout = timeout+extra, timeout+time.Nanosecond
		c.ElectionTimeout += 2 * (timeout - q.options.timeout()) // A candidate on a slow machine must dial first.
		// It is valid: the election timeout is the longest of the three, and the lease the shortest.
		_ = q.raft.ReloadConfig(c)
	}
}
