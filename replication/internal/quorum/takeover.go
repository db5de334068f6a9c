package quorum

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/raft"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/network"
)

// replaceDeadLeaders starts an election at once when the leader's process has ended. A closed connection is the hint,
// and a port that refuses is the proof. A leader that is only silent or slow is left to the timeouts.
func (q *Quorum) replaceDeadLeaders() {
	for {
		select {
		case <-q.ctx.Done():
			return
		case <-q.hungUp:
		}
		if own := q.Status(); own.Voting && !own.Leading && own.Leader >= 0 && q.refuses(own.Leader) {
			q.findSuccessor(own)
		}
	}
}

// findSuccessor pauses and looks again, because a voter may still be storing the dead leader's last entry. Two voters
// that compared their logs meanwhile could each leave it to the other.
func (q *Quorum) findSuccessor(seen Status) {
	for wait := 2 * time.Millisecond; wait < 100*time.Millisecond && clock.Sleep(q.ctx, wait); wait *= 3 {
		own := q.Status()
		if own.Term != seen.Term || own.Leader != seen.Leader {
			return
		}
		if isSuccessor(q.options.ID, q.askSurvivors(own), len(q.options.Voters)) {
			q.takeOver(own)
			return
		}
	}
}

// refuses tries a few times, because a dying process closes its sockets one by one.
func (q *Quorum) refuses(id int32) bool {
	for wait := time.Millisecond; wait < 100*time.Millisecond; wait *= 4 {
		if _, err := q.askBriefly(id); errors.Is(err, network.ErrRefused) {
			return true
		}
		if !clock.Sleep(q.ctx, wait) {
			break
		}
	}
	return false
}

// askBriefly gives up when the election timeout would have done the job anyway.
func (q *Quorum) askBriefly(id int32) (Status, error) {
	ctx, cancel := context.WithTimeout(q.ctx, electionTimeout)
	defer cancel()
	return q.options.Ask(ctx, id)
}

// askSurvivors returns the status of this voter and of all others that answer, by id.
func (q *Quorum) askSurvivors(own Status) map[int32]Status {
	survivors := map[int32]Status{q.options.ID: own}
	for _, id := range q.options.Voters {
		if id == q.options.ID || id == own.Leader {
			continue
		}
		if status, err := q.askBriefly(id); err == nil {
			survivors[id] = status
		}
	}
	return survivors
}

// isSuccessor picks the one voter that stands, so that the vote is not split: of those with the longest log, the one
// with the lowest id. It picks none if an election has begun, or if too few could vote. That does the job of Raft's
// pre-vote, which keeps a voter that is cut off from raising its term and deposing a leader when it returns.
func isSuccessor(id int32, survivors map[int32]Status, voters int) bool {
	own := survivors[id]
	for other, s := range survivors {
		if s.Term > own.Term || s.Voting && (s.LastIndex > own.LastIndex || s.LastIndex == own.LastIndex && other < id) {
			return false
		}
	}
	return countVoting(survivors) > voters/2
}

// takeOver hands Raft the message by which a leader names its successor (section 3.10 of the Raft thesis). The others
// then vote although they have yet to miss the leader. They still vote once a term, and only for a log as new as
// theirs, so a wrong guess costs an election and never an entry.
func (q *Quorum) takeOver(seen Status) {
	if q.raft.State() != raft.Follower || q.raft.CurrentTerm() != seen.Term {
		return
	}
	request := &raft.TimeoutNowRequest{RPCHeader: raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax}}
	select {
	case q.requests <- raft.RPC{Command: request, RespChan: make(chan raft.RPCResponse, 1)}:
	case <-q.ctx.Done():
	}
}
