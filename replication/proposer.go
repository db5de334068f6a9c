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
	waiting map[*Partition]controller.Proposal
}

func newProposer(m *Member) *proposer {
	return &proposer{member: m, wake: newSignal(), waiting: map[*Partition]controller.Proposal{}}
}

func (q *proposer) submit(p *Partition, proposal controller.Proposal) {
	proposal.Topic, proposal.Index = p.log.ID().TopicID, p.log.ID().Partition
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting[p] = proposal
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
