package quorum

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
)

// keyAbstaining outlives a restart in the middle of catching up.
var keyAbstaining = []byte("minikafka.abstaining")

const (
	firstPollInterval = 2 * time.Millisecond
	maxPollInterval   = 100 * time.Millisecond
	askTimeout        = 500 * time.Millisecond
	reminderInterval  = 5 * time.Second
	// lostAfter is ample for voters that were asked one after another to have changed their answers.
	lostAfter = 2 * time.Second
)

func configuration(voters []int32) raft.Configuration {
	var c raft.Configuration
	for _, id := range slices.Sorted(slices.Values(voters)) {
		name := nodeAddr(id).String()
		c.Servers = append(c.Servers, raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(name)})
	}
	return c
}

// checkVoters refuses a log that another set of voters wrote: their majorities and ours need not overlap.
func checkVoters(stored []raft.Server, voters []int32, records Records) error {
	if len(stored) == 0 || slices.Equal(stored, configuration(voters).Servers) {
		return nil
	}
	var ids []int32
	for _, s := range stored {
		ids = append(ids, nodeID(s.ID))
	}
	return fmt.Errorf("the data folder was made for the voters %v, but controller.quorum.voters names %v; the set of "+
		"voters cannot change. Start it with the rest of its cluster, or choose an empty folder, or %s",
		ids, voters, records.wayOut())
}

// Seed gives an empty storage the log of a sole voter that has committed one change, in the folder of a new cluster.
func (s *Storage) Seed(voter int32, change metadata.Change) error {
	data, err := change.Encode()
	if err != nil {
		return err
	}
	return s.logs.StoreLogs([]*raft.Log{
		{Index: 1, Term: 1, Type: raft.LogConfiguration, Data: raft.EncodeConfiguration(configuration([]int32{voter}))},
		{Index: 2, Term: 1, Type: raft.LogCommand, Data: data},
	})
}

// join brings a voter into the quorum. One with an empty log cannot tell a new cluster from a wiped disk, on which
// it may have held a vote or the deciding copy of an entry. So it abstains until it has heard which it is.
func (q *Quorum) join() {
	reminder, lostSince := time.Now().Add(reminderInterval/5), time.Now()
	for wait := firstPollInterval; q.abstaining.Load(); wait = longer(wait) {
		answers, silent := q.askOtherVoters()
		if q.mayVote(answers, silent) {
			break
		}
		if !q.isLost(answers, silent) {
			lostSince = time.Now()
		} else if time.Since(lostSince) > lostAfter {
			q.options.Fail(errNoLog("on this voter and on most others", q.options.Records))
			return
		}
		if time.Now().After(reminder) {
			reminder = time.Now().Add(reminderInterval)
			q.explainWait(silent)
		}
		if !q.pause(wait) {
			return
		}
	}
	q.holdFirstElection()
	q.forgetOlderCopy()
}

// holdFirstElection has one voter stand as soon as another could vote for it. If all did, they would split the vote.
// The others wait to hear from the lowest id, so that a new cluster always begins with the same leader.
func (q *Quorum) holdFirstElection() {
	id, lowest := q.options.ID, slices.Min(q.options.Voters)
	for wait := firstPollInterval; q.Status().Leader < 0; wait = longer(wait) {
		answers, silent := q.askOtherVoters()
		if !isFirstCandidate(id, q.raft.LastIndex(), answers) {
			return
		}
		if countVoting(answers) > 0 && !slices.Contains(silent, lowest) {
			q.standNow()
			return
		}
		if !q.pause(wait) {
			return
		}
	}
}

func longer(wait time.Duration) time.Duration { return min(wait+wait/3, maxPollInterval) }

// isFirstCandidate picks the lowest id among the longest logs. A log that is still empty will soon hold the list of
// voters, and counts as if it did.
func isFirstCandidate(id int32, lastIndex uint64, others map[int32]Status) bool {
	for other, s := range others {
		if theirs := max(s.LastIndex, 1); theirs > lastIndex || theirs == lastIndex && other < id {
			return false
		}
	}
	return true
}

func countVoting(answers map[int32]Status) (voting int) {
	for _, s := range answers {
		if s.Voting {
			voting++
		}
	}
	return voting
}

// pause waits between two rounds of questions, and for longer while the elections are backed off.
func (q *Quorum) pause(wait time.Duration) bool {
	return clock.Sleep(q.ctx, wait+q.backoff.timeout()-electionTimeout)
}

func (q *Quorum) explainWait(silent []int32) {
	why := "this voter's log is empty"
	if q.Forgotten() > 0 {
		why = "this voter's log is an older copy"
	}
	if len(silent) > 0 {
		q.options.Logger.Info(fmt.Sprintf("%s; waiting to hear from the voters %v", why, silent))
	} else {
		q.options.Logger.Info(why + "; waiting to copy it from a leader")
	}
}

// isLost reports that this node has records, and that too few voters have kept their logs to elect a leader.
func (q *Quorum) isLost(answers map[int32]Status, silent []int32) bool {
	return q.hasRecords && len(silent) == 0 && countVoting(answers) <= len(q.options.Voters)/2
}

// mayVote ends the abstention if the cluster is new, this voter has caught up, or no better log is left.
func (q *Quorum) mayVote(answers map[int32]Status, silent []int32) bool {
	// The first entry is the list of voters, which each writes for itself. Any later one comes from a leader.
	// Where there are records there was a log, so that cluster is not new either.
	isNew, caughtUp := len(silent) == 0 && !q.hasRecords && q.Forgotten() == 0, false
	for _, s := range answers {
		isNew = isNew && s.LastIndex <= 1 && !s.HasRecords
		caughtUp = caughtUp || s.Leading && q.raft.LastIndex() >= s.LastIndex
	}
	if !isNew && !caughtUp && !q.mustStandIn(answers, silent) {
		return false
	}
	if caughtUp {
		q.forgotten.Store(0)
	}
	if isNew {
		// It fails if a leader has got in first, which serves as well.
		_ = q.raft.BootstrapCluster(configuration(q.options.Voters)).Error()
	}
	_ = q.stable.SetUint64(keyAbstaining, 0) // The store tries again until shutdown.
	q.abstaining.Store(false)
	return true
}

func (q *Quorum) askOtherVoters() (answers map[int32]Status, silent []int32) {
	answers = map[int32]Status{}
	for _, id := range q.options.Voters {
		if id == q.options.ID {
			continue
		}
		ctx, cancel := context.WithTimeout(q.ctx, max(askTimeout, 2*(q.backoff.timeout()-electionTimeout)))
		began := time.Now()
		if status, err := q.options.Ask(ctx, id); err == nil {
			q.noteDelay(time.Since(began))
			answers[id] = status
		} else {
			silent = append(silent, id)
		}
		cancel()
	}
	return answers, silent
}
