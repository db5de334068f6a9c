package group

import (
	"iter"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/protocol"
)

// phase says what keeps a member from its target. The numbers are those of Kafka's records.
type phase int8

const (
	phaseStable     phase = 0
	phaseUnrevoked  phase = 1 // It has yet to give something up.
	phaseUnreleased phase = 2 // Another member has yet to.
)

type progress = progressOf[partitionSet, partition]

// progressOf is how far a member has come toward its target, which is partitions or, in a streams group, tasks.
type progressOf[Set ~map[Item]int32, Item comparable] struct {
	phase                phase
	epoch, previousEpoch int32
	assigned, revoking   Set
}

// held visits what the member may be working on.
func (p *progressOf[Set, Item]) held() iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, set := range []Set{p.assigned, p.revoking} {
			for item := range set {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// heldSince gives the epoch in which the member got something that it may be working on.
func (p *progressOf[Set, Item]) heldSince(item Item) (epoch int32, held bool) {
	if epoch, held = p.assigned[item]; !held {
		epoch, held = p.revoking[item]
	}
	return epoch, held
}

// checkEpoch forgives a member that missed the reply with its new epoch, if it claims nothing that it has lost.
func (p *progressOf[Set, Item]) checkEpoch(epoch int32, owned Set) error {
	forgiven := epoch < p.epoch && epoch == p.previousEpoch && owned != nil
	for item := range owned {
		forgiven = forgiven && has(p.assigned, item)
	}
	if epoch != p.epoch && !forgiven {
		return protocol.Errorf(kerr.FencedMemberEpoch,
			"The member is at epoch %d, not %d. It must give up its partitions and rejoin.", p.epoch, epoch)
	}
	return nil
}

// away is the progress of a static member that has left. Its successor starts again at epoch 0, and must be able to
// commit for what it takes over.
func (p *progressOf[Set, Item]) away() progressOf[Set, Item] {
	kept := Set{}
	for item := range p.assigned {
		kept[item] = joinEpoch
	}
	return progressOf[Set, Item]{epoch: staticLeaveEpoch, previousEpoch: p.epoch, assigned: kept}
}

func has[Set ~map[Item]int32, Item comparable](set Set, item Item) bool {
	_, ok := set[item]
	return ok
}

// stillOwns reports whether a member may own any of these items. If it does not say what it owns, it may.
func stillOwns[Set ~map[Item]int32, Item comparable](owned, items Set) bool {
	for item := range items {
		if owned == nil || has(owned, item) {
			return true
		}
	}
	return false
}

// step moves a member toward its target. It first gives up what is no longer its own, at its old epoch. Only then does
// it move to the target's epoch, and get each new item as soon as that is free.
func step[Set ~map[Item]int32, Item comparable](
	from progressOf[Set, Item], target, owned Set, targetEpoch int32, free func(Item) bool,
) progressOf[Set, Item] {
	if stillOwns(owned, from.revoking) {
		return from
	}
	to := progressOf[Set, Item]{epoch: from.epoch, previousEpoch: from.epoch, assigned: Set{}, revoking: Set{}}
	for item, since := range from.assigned {
		if has(target, item) {
			to.assigned[item] = since
		} else {
			to.revoking[item] = since
		}
	}
	if stillOwns(owned, to.revoking) {
		to.phase = phaseUnrevoked
		return to
	}
	to.epoch, to.revoking = targetEpoch, nil
	for item := range target {
		switch {
		case has(to.assigned, item):
		case free(item):
			to.assigned[item] = targetEpoch
		default:
			to.phase = phaseUnreleased
		}
	}
	return to
}
