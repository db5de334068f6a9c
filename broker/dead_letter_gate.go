package broker

// This file keeps the dead letters of one test out of the next, when only the topics are emptied between the two.
// Retention and DeleteRecords do not come here: as in Kafka, a record that they delete still gets its dead letter.

import (
	"context"
	"errors"
	"math"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/minikafka/minikafka/internal/metadata"
)

const allWriters = math.MaxInt64

var errEmptied = errors.New("the topic has been emptied")

// DeadLetterGate lets a reset stop the dead letters of all the nodes that share it.
type DeadLetterGate struct {
	writers *semaphore.Weighted

	mu      sync.Mutex
	emptied map[metadata.UUID]*emptying // The latest of each topic.
}

// emptying is one time that a topic lost all its records. It never changes.
type emptying struct {
	starts []int64 // By partition.
}

// NewDeadLetterGate returns a gate that is open.
func NewDeadLetterGate() *DeadLetterGate {
	return &DeadLetterGate{writers: semaphore.NewWeighted(allWriters), emptied: map[metadata.UUID]*emptying{}}
}

// Hold waits for the writes that are under way, and holds back all others until release is called.
func (g *DeadLetterGate) Hold(ctx context.Context) (release func(), err error) {
	if err := g.writers.Acquire(ctx, allWriters); err != nil {
		return nil, err
	}
	return func() { g.writers.Release(allWriters) }, nil
}

// NoteEmptied drops the dead letters that are being tried from or to some topics, and any later one of a record below
// their new starts. The caller holds the gate.
func (g *DeadLetterGate) NoteEmptied(starts map[metadata.UUID][]int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for id := range starts {
		g.emptied[id] = &emptying{starts[id]}
	}
}

// Forget is for the load of a snapshot, which can bring back a topic's id with its earlier offsets.
func (g *DeadLetterGate) Forget() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.emptied)
}

func (g *DeadLetterGate) lastEmptying(topic metadata.UUID) *emptying {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.emptied[topic]
}

// start is the first offset of a partition that the emptying left. A nil emptying left all.
func (e *emptying) start(partition int32) int64 {
	if e == nil || int(partition) >= len(e.starts) {
		return 0
	}
	return e.starts[partition]
}

// deadLetterPass admits the attempts of one write, until one of its topics is emptied.
type deadLetterPass struct {
	gate *DeadLetterGate
	seen map[metadata.UUID]*emptying
}

func (g *DeadLetterGate) newPass() deadLetterPass {
	return deadLetterPass{gate: g, seen: map[metadata.UUID]*emptying{}}
}

// watch adds a topic, and returns its last emptying so far.
func (p deadLetterPass) watch(topic metadata.UUID) *emptying {
	p.seen[topic] = p.gate.lastEmptying(topic)
	return p.seen[topic]
}

// enter waits while the gate is held. Unless it fails, leave must follow.
func (p deadLetterPass) enter(ctx context.Context) error {
	if err := p.gate.writers.Acquire(ctx, 1); err != nil {
		return err
	}
	for topic, seen := range p.seen {
		if p.gate.lastEmptying(topic) != seen {
			p.leave()
			return errEmptied
		}
	}
	return nil
}

func (p deadLetterPass) leave() { p.gate.writers.Release(1) }
