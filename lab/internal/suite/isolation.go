package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/lab/internal/inspect"
	"github.com/minikafka/minikafka/lab/internal/seed"
	"github.com/minikafka/minikafka/registry"
)

// isolation is what a suite remembers in order to tell what the last test made.
type isolation struct {
	before, after *state // Around the last test, or the last tests that overlapped. Nil before the first.
	// waiting is how many records each group without consumers had yet to read when the first test began.
	waiting map[string]map[api.TopicPartition]int64
	// leftOver are the topics that a test made, and that were kept since they were in use.
	leftOver map[string]bool
	stuck    stuckGroups
}

type state struct {
	at     time.Time
	image  *metadata.Image
	groups map[string]bool
}

func (s *Suite) look(ctx context.Context) (*state, []inspect.Work) {
	now := &state{at: time.Now(), image: s.Nodes.Metadata(), groups: map[string]bool{}}
	works, _ := s.Inspector.Works(ctx) // A cluster that a test has broken is mended before its groups matter.
	for _, w := range works {
		now.groups[w.ID] = true
	}
	return now, works
}

// isolate returns notes on what it could not do.
func (s *Suite) isolate(ctx context.Context, reset string, longLived bool) (notes []string, err error) {
	switch {
	case s.before == nil, reset == api.ResetNothing:
	case reset == api.ResetRecords:
		err = s.Seed.Reset(ctx, api.ResetOptions{KeepTopics: true, Mend: true})
	case reset == api.ResetAll, !longLived && !s.hasClients(ctx):
		s.leftOver = nil
		err = s.Seed.Reset(ctx, api.ResetOptions{})
	default:
		notes, err = s.undo(ctx)
	}
	if err != nil {
		return nil, err
	}
	now, works := s.look(ctx)
	if s.before == nil {
		s.waiting = waitingIn(works)
	}
	s.before, s.after = now, now
	return notes, nil
}

// noteEnd follows the last test that was running. With the audit on, the applications that outlive it first finish
// their work, so that their mistakes are found in the test that caused them.
func (s *Suite) noteEnd(ctx context.Context, failed bool) (notes []string) {
	if s.Nodes.Audit().On() && !failed {
		notes = s.settle(ctx, func(w *inspect.Work) bool { return s.before.groups[w.ID] })
	}
	s.after, _ = s.look(ctx)
	return notes
}

// hasClients gives the clients that the last test has closed a moment to be seen going.
func (s *Suite) hasClients(ctx context.Context) bool {
	const patience, step = 50 * time.Millisecond, time.Millisecond
	// One that is fetching may have been closed without the broker's knowing.
	stays := func(c activity.Connection) bool {
		return c.FirstAt.Before(s.before.at) && !c.Fetching && len(c.ReadTopics) == 0
	}
	for giveUp := time.Now().Add(patience); ; {
		s.Nodes.Faults().EndWaits()
		open := s.Inspector.OpenConnections(ctx)
		if len(open) == 0 || slices.ContainsFunc(open, stays) || time.Now().After(giveUp) || !clock.Sleep(ctx, step) {
			return len(open) > 0
		}
	}
}

// undo first removes the test's faults, which may be what keeps the groups from finishing.
func (s *Suite) undo(ctx context.Context) ([]string, error) {
	if err := s.Nodes.Mend(ctx); err != nil {
		return nil, err
	}
	notes := s.abortAbandoned(ctx)
	notes = append(notes, s.settle(ctx, func(*inspect.Work) bool { return true })...)
	works, err := s.Inspector.Works(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.removeGroups(ctx, works); err != nil {
		return nil, err
	}
	if err := s.Seed.Undo(ctx, s.changes(topicsInUse(works, s.Inspector.OpenConnections(ctx)))); err != nil {
		return nil, err
	}
	return notes, s.placeWaitingGroups(ctx, works)
}

// abortAbandoned ends the transactions of producers that have gone. They would hide the next test's records.
// It returns a note on each that stays open, as one may under settings that are yet to be undone.
func (s *Suite) abortAbandoned(ctx context.Context) (notes []string) {
	open := s.Inspector.OpenConnections(ctx)
	for _, id := range s.Inspector.OpenTransactions(ctx) {
		owns := func(c activity.Connection) bool { return c.TransactionalID == activity.ClipName(id) }
		if slices.ContainsFunc(open, owns) {
			continue
		}
		if err := s.Client.AbortTransaction(ctx, id); err != nil {
			notes = append(notes, fmt.Sprintf("the transaction of %.200q, whose producer has gone, is still open: %v", id, err))
		}
	}
	return notes
}

// removeGroups removes those that nobody uses, unless the first test began with them. It evicts members that are gone.
func (s *Suite) removeGroups(ctx context.Context, works []inspect.Work) error {
	groups := s.Client.Groups(s.Inspector)
	for _, w := range works {
		if w.Connected {
			continue
		}
		var err error
		if len(w.Members) > 0 {
			_, err = groups.Evict(ctx, w.ID, "")
		}
		madeByTest := s.after.groups[w.ID] && !s.before.groups[w.ID]
		if err == nil && s.waiting[w.ID] == nil && (madeByTest || len(w.Departures) > 0) {
			err = groups.Delete(ctx, w.ID)
		}
		// A consumer may have joined or left just now.
		if err != nil && !errors.Is(err, refusal.ErrConflict) && !errors.Is(err, refusal.ErrNotFound) {
			return err
		}
	}
	return nil
}

func topicsInUse(works []inspect.Work, open []activity.Connection) map[string]bool {
	var topics []string
	for _, w := range works {
		for _, m := range w.Members {
			if w.Connected {
				topics = append(topics, m.Topics...)
			}
		}
	}
	for _, c := range open {
		topics = slices.Concat(topics, c.ReadTopics, c.WrittenTopics)
	}
	inUse := map[string]bool{}
	for _, topic := range topics {
		inUse[topic] = true
	}
	return inUse
}

// changes compares the cluster before the last test with that after it. What happened between tests is not undone.
func (s *Suite) changes(inUse map[string]bool) (u seed.Undo) {
	before, after := s.before.image, s.after.image
	leftOver := map[string]bool{}
	settingsChanged := !reflect.DeepEqual(before.BrokerConfigs, after.BrokerConfigs) ||
		!reflect.DeepEqual(before.GroupConfigs, after.GroupConfigs) || !reflect.DeepEqual(before.Quotas, after.Quotas)
	isUsers := func(t *metadata.Topic) bool { return !metadata.IsInternal(t.Name) && t.Name != registry.Topic }
	for _, t := range after.SortedTopics() {
		was := before.Topics[t.Name]
		made := was == nil || s.leftOver[t.Name]
		switch {
		case !isUsers(t):
		case made && inUse[t.Name]:
			leftOver[t.Name] = true
		case made:
			u.Removed = append(u.Removed, t.Name)
		case len(was.Partitions) != len(t.Partitions) && !inUse[t.Name]: // It cannot shrink.
			u.Removed = append(u.Removed, t.Name)
			u.Missing = append(u.Missing, api.TopicOf(was))
		}
		settingsChanged = settingsChanged || was != nil && !maps.Equal(was.Configs, t.Configs)
	}
	for _, was := range before.SortedTopics() {
		if isUsers(was) && after.Topics[was.Name] == nil && !s.leftOver[was.Name] {
			u.Missing = append(u.Missing, api.TopicOf(was))
		}
	}
	if settingsChanged {
		u.Settings = before
	}
	s.leftOver = leftOver
	return u
}

// CreateTopic lets a test make a topic that an earlier one made, and that was kept only since a client still uses it.
func (s *Suite) CreateTopic(ctx context.Context, t api.Topic) error {
	if err := s.mu.LockContext(ctx); err != nil {
		return err
	}
	leftOver := s.leftOver[t.Name]
	s.mu.Unlock()
	kept, err := s.Client.Topic(t.Name)
	if !leftOver || err != nil {
		return s.Client.CreateTopic(ctx, t)
	}
	settings := s.Nodes.Settings()
	if kept.Partitions == cmp.Or(t.Partitions, settings.NumPartitions) && maps.Equal(kept.Configs, t.Configs) &&
		kept.ReplicationFactor == cmp.Or(t.ReplicationFactor, kept.ReplicationFactor) {
		return nil
	}
	if err := s.Client.DeleteTopic(ctx, t.Name); err != nil {
		return err
	}
	return s.Client.CreateTopic(ctx, t)
}

func waitingIn(works []inspect.Work) map[string]map[api.TopicPartition]int64 {
	waiting := map[string]map[api.TopicPartition]int64{}
	for _, w := range works {
		lags := map[api.TopicPartition]int64{}
		for _, p := range w.Partitions {
			if p.Committed != nil && p.Lag != nil {
				lags[api.TopicPartition{Topic: p.Topic, Partition: p.Partition}] = *p.Lag
			}
		}
		if !w.Connected && len(lags) > 0 {
			waiting[w.ID] = lags
		}
	}
	return waiting
}

// placeWaitingGroups puts the groups of the snapshot as far before the ends of their topics as they first were.
func (s *Suite) placeWaitingGroups(ctx context.Context, works []inspect.Work) error {
	if len(s.waiting) == 0 {
		return nil
	}
	partitions := s.Inspector.Status(ctx).Partitions
	for id, lags := range s.waiting {
		offsets := map[api.TopicPartition]int64{}
		for _, p := range partitions {
			tp := api.TopicPartition{Topic: p.Topic, Partition: p.Partition}
			if lag, known := lags[tp]; known {
				offsets[tp] = max(p.EndOffset-lag, p.StartOffset)
			}
		}
		inUse := slices.ContainsFunc(works, func(w inspect.Work) bool { return w.ID == id && w.Connected })
		if inUse || len(offsets) == 0 {
			continue
		}
		if err := s.Client.Groups(s.Inspector).Place(ctx, id, offsets); err != nil && !errors.Is(err, refusal.ErrConflict) {
			return err
		}
	}
	return nil
}
