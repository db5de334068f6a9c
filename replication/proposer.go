package replication

import (
	"sync"

	"github.com/minikafka/minikafka/replication/internal/controller"
)

// proposer carries the partitions' proposals to the controller, as many in one entry as are waiting.
type proposer struct {
	member *Member
	wake   signal

	mu      sync.Mutex
	waiting map[proposalKey]controller.Proposal
}

// proposalKey lets a proposal replace only an earlier one of the same kind for the same partition.
type proposalKey struct {
	partitionKey
	isr, bound, logEnd, start, laterEpoch, offline bool
}

func newProposer(m *Member) *proposer {
	return &proposer{member: m, wake: newSignal(), waiting: map[proposalKey]controller.Proposal{}}
}

func (q *proposer) submit(p *Partition, proposal controller.Proposal) {
	proposal.Topic, proposal.Index = p.log.ID().TopicID, p.log.ID().Partition
	q.add(proposal)
}

func (q *proposer) add(p controller.Proposal) {
	q.mu.Lock()
	defer q.mu.Unlock()
	partition := partitionKey{p.Topic, p.Index}
	key := proposalKey{partition, p.ISR != nil, p.Bound != nil, p.LogEnd != nil, p.Start > 0, p.LaterEpoch > 0, p.Offline}
	q.waiting[key] = p
	q.wake.raise()
}

func (q *proposer) take() []controller.Proposal {
	q.mu.Lock()
	defer q.mu.Unlock()
	var batch []controller.Proposal
	for _, proposal := range q.waiting {
		batch = append(batch, proposal)
	}
	clear(q.waiting)
	return batch
}

func (q *proposer) run() {
	m := q.member
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-q.wake:
		}
		if batch := q.take(); len(batch) > 0 {
			// It fails only when this run of the broker is over. A repeat is harmless, as each names its epoch.
			_, _ = m.ask(m.ctx, &request{Proposals: batch})
		}
	}
}
