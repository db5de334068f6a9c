package quorum

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"github.com/minikafka/minikafka/internal/clock"
)

// keyAbstaining outlives a restart in the middle of catching up.
var keyAbstaining = []byte("minikafka.abstaining")

const (
	firstPollInterval = 2 * time.Millisecond
	maxPollInterval   = 100 * time.Millisecond
	askTimeout        = 500 * time.Millisecond
	reminderInterval  = 5 * time.Second
)

func (q *Quorum) configuration() raft.Configuration {
	var c raft.Configuration
	for _, id := range slices.Sorted(slices.Values(q.options.Voters)) {
		name := nodeAddr(id).String()
		c.Servers = append(c.Servers, raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(name)})
	}
	return c
}

// checkVoters refuses a log that another set of voters wrote: their majorities and ours need not overlap.
func (q *Quorum) checkVoters() error {
	stored := q.raft.GetConfiguration().Configuration().Servers
	if len(stored) == 0 || slices.Equal(stored, q.configuration().Servers) {
		return nil
	}
	var ids []int32
	for _, s := range stored {
		ids = append(ids, nodeID(s.ID))
	}
	return fmt.Errorf("the data folder was made for the voters %v, but controller.quorum.voters names %v; "+
		"the set of voters cannot change, so restore it or choose an empty folder", ids, q.options.Voters)
}

// join brings a voter into the quorum. One with an empty log cannot tell a new cluster from a wiped disk, on which
// it may have held a vote or the deciding copy of an entry. So it abstains until it has heard which it is.
func (q *Quorum) join() {
	reminder := time.Now().Add(reminderInterval / 5)
	for wait := firstPollInterval; q.abstaining.Load(); wait = min(2*wait, maxPollInterval) {
		answers, silent := q.survey()
		if q.mayVote(answers, silent) {
			break
		}
		if time.Now().After(reminder) {
			reminder = time.Now().Add(reminderInterval)
			q.explainWait(silent)
		}
		if !clock.Sleep(q.ctx, wait) {
			return
		}
	}
	if q.options.ID != slices.Min(q.options.Voters) {
		return
	}
	// One voter stands as soon as another could vote for it. If all did, they would split the vote.
	for wait := firstPollInterval; q.Status().Leader < 0 && clock.Sleep(q.ctx, wait); wait = min(2*wait, maxPollInterval) {
		answers, _ := q.survey()
		if slices.ContainsFunc(answers, func(s Status) bool { return s.Voting }) {
			q.standNow()
			return
		}
	}
}

func (q *Quorum) explainWait(silent []int32) {
	if len(silent) > 0 {
		q.options.Logger.Info(fmt.Sprintf("this voter's log is empty; waiting to hear from the voters %v", silent))
	} else {
		q.options.Logger.Info("this voter's log is empty; waiting to copy it from a leader")
	}
}

// mayVote ends the abstention if the cluster is new or this voter has caught up.
func (q *Quorum) mayVote(answers []Status, silent []int32) bool {
	// The first entry is the list of voters, which each writes for itself. Any later one comes from a leader.
	isNew := len(silent) == 0 && !slices.ContainsFunc(answers, func(s Status) bool { return s.LastIndex > 1 })
	caughtUp := slices.ContainsFunc(answers, func(s Status) bool { return s.Leading && q.raft.LastIndex() >= s.LastIndex })
	if !isNew && !caughtUp {
		return false
	}
	if isNew {
		_ = q.raft.BootstrapCluster(q.configuration()).Error() // It fails if a leader has got in first, which serves as well.
	}
	_ = q.stable.SetUint64(keyAbstaining, 0) // The store insists until shutdown.
	q.abstaining.Store(false)
	return true
}

func (q *Quorum) survey() (answers []Status, silent []int32) {
	for _, id := range q.options.Voters {
		if id == q.options.ID {
			continue
		}
		ctx, cancel := context.WithTimeout(q.ctx, askTimeout)
		if status, err := q.options.Ask(ctx, id); err == nil {
			answers = append(answers, status)
		} else {
			silent = append(silent, id)
		}
		cancel()
	}
	return answers, silent
}
