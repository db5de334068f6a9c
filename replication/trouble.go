package replication

import (
	"errors"
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication/internal/controller"
)

// errAwaitingController holds a follower back until the controller has decided on what it proposed.
var errAwaitingController = errors.New("the controller has yet to decide")

// watchTrouble tells the controller of each replica whose log has gone offline or lost records.
func (m *Member) watchTrouble() {
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-m.options.Store.Trouble():
		}
		for p := range m.View().Partitions() {
			p.mu.Lock()
			p.reportTrouble()
			p.mu.Unlock()
		}
	}
}

// reportUnopened tells the controller of a replica whose log could not be opened, so that no election waits for it.
func (m *Member) reportUnopened(t *metadata.Topic, index int32) {
	if state := t.Partition(index); len(state.Replicas) > 1 && !slices.Contains(state.Offline, m.id) {
		m.replicating()
		m.proposals.add(controller.Proposal{Topic: t.ID, Index: index, Offline: true})
	}
}

func (m *Member) skipLostEnd(l *log.Log) {
	if err := l.SkipLostEnd(); err != nil {
		m.options.Logger.Error(fmt.Sprintf("%s will use its lost offsets again: %v", l.ID(), err))
	}
}

// reportTrouble asks that a replica which cannot serve every committed record neither lead nor count as in sync.
// It reports whether the replica is waiting for that. The caller holds the lock.
func (p *Partition) reportTrouble() bool {
	id := p.member.id
	switch {
	case p.log.Offline() != nil:
		if len(p.state.Replicas) < 2 || slices.Contains(p.state.Offline, id) {
			return false
		}
		p.member.proposals.submit(p, controller.Proposal{Offline: true})
		return true
	case p.log.FirstHole() == record.NoOffset:
		return false
	case p.leader != nil && len(p.state.ISR) == 1:
		p.log.AcceptHoles() // No replica is known to have more.
		return false
	case p.countsAsComplete():
		p.member.proposals.submit(p, controller.Proposal{LostRecords: true})
		return true
	}
	return false
}

// countsAsComplete reports that the controller relies on this replica to hold every committed record.
func (p *Partition) countsAsComplete() bool {
	return slices.Contains(p.state.ISR, p.member.id) || slices.Contains(p.state.Eligible, p.member.id)
}

// checkDisk follows a failed write. With other replicas to take over, a disk that stays broken is given up.
// The caller holds the lock.
func (p *Partition) checkDisk(err error) {
	if len(p.state.Replicas) > 1 {
		p.log.CheckDisk(err)
	}
}

// refill cuts a follower's log at its first hole, so that what was lost is fetched again.
func (p *Partition) refill(hole record.Offset) error {
	if p.reportTrouble() {
		return errAwaitingController
	}
	p.logger().Warn(fmt.Sprintf(
		"%s has lost records, so it copies everything from offset %d on from its leader again", p, hole))
	if err := p.log.Truncate(hole); err != nil {
		return err
	}
	p.log.AcceptHoles()
	return nil
}
