package share

// A record that a group with a dead-letter queue gives up on is stored as Archiving, written to the queue, and then
// stored as Archived (KIP-1191). A leader that inherits one that is Archiving writes it again, so a crash may repeat
// a dead letter, but loses none.

import (
	"context"
	"slices"

	"github.com/minikafka/minikafka/broker/internal/sharestate"
)

// DeadLetter is records that were given up on for the same cause.
type DeadLetter struct {
	sharestate.Run
	Rejected bool // Otherwise they ran out of deliveries.
}

// DeadLetterQueue writes to the topics that groups name.
type DeadLetterQueue interface {
	// Write takes records of one log, in order. It has tried for long enough when it fails.
	Write(ctx context.Context, k sharestate.Key, from Log, letters []DeadLetter) error
}

func isArchiving(r run) bool { return r.Status == sharestate.Archiving }

// startArchiving waits until the verdicts are stored, or a record could be both delivered again and a dead letter.
// The caller holds mu.
func (p *partition) startArchiving() {
	if p.archiving || p.log == nil || p.changed || !slices.ContainsFunc(p.runs, isArchiving) || !p.join() {
		return
	}
	limit := p.Settings(p.key.Group).DeliveryLimit
	var letters []DeadLetter
	for _, r := range p.runs {
		if isArchiving(r) { // Of an inherited one, only its deliveries tell the cause.
			letters = append(letters, DeadLetter{r.Run, r.rejected || r.Deliveries < limit})
		}
	}
	from, stateEpoch := p.log, p.stateEpoch
	p.archiving = true
	p.background(func() {
		p.archive(from, stateEpoch, letters)
		p.leave()
	})
}

// archive goes on without the dead letters if they cannot be written, as Kafka does.
func (p *partition) archive(from Log, stateEpoch int32, letters []DeadLetter) {
	err := p.DeadLetters.Write(p.ctx, p.key, from, letters)
	if p.ctx.Err() != nil {
		return
	}
	if err != nil && !from.IsOutdated() {
		p.Logger.Warn("cannot write dead letters, and the share group goes on without them: "+err.Error(),
			"group", p.key.Group, "partition", from.String(), "first", letters[0].First, "last", letters[len(letters)-1].Last)
	}
	p.mu.Lock()
	defer p.unlock()
	p.archiving = false
	if p.log != from || p.stateEpoch != stateEpoch {
		return
	}
	for _, letter := range letters {
		runs := p.between(letter.First, letter.Last)
		for i := range runs {
			if isArchiving(runs[i]) {
				runs[i].Status, runs[i].rejected, p.changed = sharestate.Archived, false, true
			}
		}
	}
	p.tidy()
	_ = p.store(&p.window) // The timer tries again.
}
