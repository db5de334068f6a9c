package inspect

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/replication"
)

const (
	// longPoll is how long a broker holds the question before it says that nothing has changed.
	longPoll = 2 * time.Second
	// lookAgain covers what changes without moving an offset that consumers can see, such as a transaction's state.
	lookAgain = 500 * time.Millisecond
	// retryAbsent is how often a broker that does not answer is asked again.
	retryAbsent = 50 * time.Millisecond
)

// changeQuery is held until a broker's state differs from what the asker has seen.
type changeQuery struct {
	Topic string // Empty means all. Groups are covered then, as they write every change to __consumer_offsets.
	Seen  uint64
}

var askChange = question[changeQuery, uint64]{"change", awaitChange}

// Until calls done, and again after each change to the metadata or to what consumers can read of a topic, until it
// returns true. It returns false if ctx ends first. An empty name stands for every topic and every group.
func (in *Inspector) Until(ctx context.Context, topic string, done func() bool) bool {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel()
	changed, watched := make(alarm, 1), map[int32]bool{}
	for {
		began := time.Now()
		if done() {
			return true
		}
		for _, id := range slices.AppendSeq(in.nodes.IDs(), maps.Keys(in.nodes.Metadata().Brokers)) {
			if !watched[id] {
				watched[id] = true
				watching.Go(func() { in.watch(ctx, id, topic, changed) })
			}
		}
		// Resting for as long as the look took leaves half of a core to a busy cluster, however often that changes.
		if !clock.Sleep(ctx, min(time.Since(began), retryAbsent)) {
			return false
		}
		select {
		case <-changed:
		case <-time.After(lookAgain):
		case <-ctx.Done():
			return false
		}
	}
}

// watch rings at each change on one broker. Its first answer counts as one, which covers the time before it.
func (in *Inspector) watch(ctx context.Context, id int32, topic string, changed alarm) {
	for q := (changeQuery{Topic: topic}); ctx.Err() == nil; {
		var state uint64 // A broker that is away has the state 0.
		via, err := in.nodes.NewestBroker()
		if err == nil {
			attempt, cancel := context.WithTimeout(ctx, longPoll+peerTimeout)
			state, err = askChange.ask(attempt, in, via, id, q)
			cancel()
		}
		if state != q.Seen {
			q.Seen = state
			changed.ring()
		}
		if err != nil {
			clock.Sleep(ctx, retryAbsent)
		}
	}
}

// awaitChange returns a number that stands for the broker's state, once that is not the one seen.
func awaitChange(ctx context.Context, b *broker.Broker, q changeQuery) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, longPoll)
	defer cancel()
	view, changed := b.View(), make(alarm, 1)
	var partitions []*replication.Partition
	for p := range view.Partitions() {
		if q.Topic == "" || p.Log().ID().Topic == q.Topic {
			p.Watch(changed)
			defer p.Unwatch(changed)
			partitions = append(partitions, p)
		}
	}
	if state := stateOf(view, partitions); state != q.Seen {
		return state, nil
	}
	go func() {
		defer cancel()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}()
	_, err := b.Member().Await(ctx, func(v *replication.View) bool { return v.Index != view.Index })
	if err != nil && ctx.Err() == nil { // The broker has stopped.
		return 0, err
	}
	return stateOf(b.View(), partitions), nil
}

// stateOf is a sum of numbers that only rise while the metadata stays the same.
func stateOf(view *replication.View, partitions []*replication.Partition) uint64 {
	state := view.Index << 40
	for _, p := range partitions {
		o := p.Log().Offsets()
		state += uint64(o.Start + o.LastStable + o.HighWatermark)
	}
	return state
}

// alarm wakes one goroutine. Ringing twice before that one looks is the same as once.
type alarm chan struct{}

func (a alarm) ring() {
	select {
	case a <- struct{}{}:
	default:
	}
}

// PartitionChanged implements replication.Watcher.
func (a alarm) PartitionChanged(forFollowers bool) {
	if !forFollowers {
		a.ring()
	}
}
