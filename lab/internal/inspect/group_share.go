package inspect

import (
	"context"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/replication"
)

// shares is what one broker knows of some share groups.
type shares struct {
	Node       int32
	Partitions []broker.SharePartition
}

var askShares = question[[]string, shares]{
	"shares", func(ctx context.Context, b *broker.Broker, groups []string) (shares, error) {
		return shares{b.View().Config.NodeID, b.SharePartitions(ctx, groups)}, nil
	},
}

// shareWindow is the part of a partition in which a share group has finished some records and not others.
type shareWindow struct {
	known      bool // Its share coordinator has answered.
	start, end int64
	finished   [][2]int64 // The first and last offset of each run.
}

// unfinished counts the window's offsets that are still to be dealt with, from the log's start on.
func (w shareWindow) unfinished(logStart int64) int64 {
	from := max(w.start, logStart)
	count := max(w.end-from, 0)
	for _, run := range w.finished {
		count -= max(run[1]+1-max(run[0], from), 0)
	}
	return count
}

// addShareStates asks the share coordinators how far the share groups are, and the leaders what is locked.
func (in *Inspector) addShareStates(ctx context.Context, via *broker.Broker, groups []measured) {
	type place struct {
		group string
		broker.TopicPartition
	}
	type row struct {
		*measured
		index int
	}
	view, rows, ids := via.View(), map[place]row{}, []string{}
	for i := range groups {
		if m := &groups[i]; m.Type == api.ShareGroup {
			m.windows, m.share = make([]shareWindow, len(m.Partitions)), view.Layers.ShareGroup(view.GroupConfigs[m.ID])
			for index, p := range m.Partitions {
				rows[place{m.ID, broker.TopicPartition{Topic: p.Topic, Partition: p.Partition}}] = row{m, index}
			}
			m.DeadLetters = deadLettersOf(view, m.share.DeadLetters)
			ids = append(ids, m.ID)
		}
	}
	if len(rows) == 0 {
		return
	}
	answers, _ := askShares.gather(ctx, in, via, ids)
	for _, answer := range answers {
		for _, p := range answer.Partitions {
			r, listed := rows[place{p.Group, p.TopicPartition}]
			switch state := view.Topics[p.Topic].Partition(p.Partition); {
			case !listed || state == nil:
			case p.State != nil && via.ShareCoordinator(p.Group, p.TopicPartition) == answer.Node:
				r.setShareState(r.index, p)
			case p.State == nil && state.Leader == answer.Node:
				r.setLocks(r.index, p)
			}
		}
	}
}

func (m *measured) setShareState(i int, from broker.SharePartition) {
	p, s := &m.Partitions[i], from.State
	w := shareWindow{known: true, start: s.Start, end: s.Start}
	if s.Start >= 0 {
		p.Committed, m.details[i].IsFirstCommit = &s.Start, s.IsFirst
	}
	for _, run := range s.Runs {
		w.end = run.Last + 1
		if run.Status.IsFinished() {
			w.finished = append(w.finished, [2]int64{run.First, run.Last})
		}
	}
	for _, run := range s.Exhausted {
		p.Exhausted = append(p.Exhausted, api.Deliveries{FirstOffset: run.First, LastOffset: run.Last, Count: run.Deliveries})
	}
	m.windows[i] = w
}

func (m *measured) setLocks(i int, from broker.SharePartition) {
	for _, l := range from.Locks {
		lock := api.RecordLock{
			Deliveries: api.Deliveries{FirstOffset: l.First, LastOffset: l.Last, Count: l.Deliveries}, Member: l.Member,
			HeldMs: l.Age.Milliseconds(), ExpiresInMs: max(l.Duration-l.Age, 0).Milliseconds(),
		}
		if at := slices.IndexFunc(m.Members, func(m api.GroupMember) bool { return m.ID == l.Member }); at >= 0 {
			lock.ClientID = m.Members[at].ClientID
		}
		m.Partitions[i].Locks = append(m.Partitions[i].Locks, lock)
	}
}

func deadLettersOf(view *replication.View, settings config.DeadLetters) *api.DeadLetterQueue {
	if settings.Topic == "" {
		return nil
	}
	queue := &api.DeadLetterQueue{Topic: settings.Topic, CopiesRecords: settings.CopyRecords}
	if err := broker.CheckDeadLetters(view, settings); err != nil {
		queue.Problem = err.Error()
	}
	return queue
}
