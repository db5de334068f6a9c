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
	for clock.Sleep(q.ctx, clock.UntilBeat(heartbeatInterval)) {
		if missed() && clock.Sleep(q.ctx, time.Duration(rank+1)*turnLength) && missed() {
			q.standNow()
		}
	}
}

// standNow starts an election, unless a leader has been heard from within the timeout. Raft has no call for that,
// but it looks at once whenever its timeout is lowered.
func (q *Quorum) standNow() {
	c := q.raft.ReloadableConfig()
	for _, c.HeartbeatTimeout = range []time.Duration{q.options.timeout() + 1, q.options.timeout()} {
		_ = q.raft.ReloadConfig(c) // Both are valid.
	}
}
