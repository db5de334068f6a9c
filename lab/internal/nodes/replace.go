package nodes

// A reset, the load of a snapshot and the load of fixtures are all one thing: a replacement of the cluster's contents.
//
//  1. Stage. An archive is unpacked beside each node's logs, and all that else must follow is written down as a plan.
//     Clients see none of it. A failure here, or a crash, leaves the cluster as it was.
//  2. Commit. One Raft entry replaces the metadata, and names the replacement.
//  3. Finish. Each broker swaps its staged logs in, and the plan is carried out. After a crash, the next start does
//     that.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/replication"
)

// Replacement says what is to become of the cluster's contents. The zero value changes nothing.
type Replacement struct {
	// Reset removes topics, groups, transactions, dynamic settings and skipped time. Users and ACLs stay.
	Reset bool
	// Archive, unless it is nil, gives the contents that follow the Reset.
	Archive *StagedArchive
	// Empty deletes every record of the users' topics, compacted ones too. Offsets are not rewound.
	Empty bool
	// Mend first clears the faults, and brings every node back.
	Mend bool

	Spared  Spared   // Topics that Reset and Empty leave alone.
	Removed []string // Topics that go even without Reset.
	// Settings, unless it is nil, gives the dynamic settings and the quotas, and the settings of the topics that it has.
	Settings *metadata.Image

	// Fill adds topics and records. It may be nil.
	Fill func(context.Context, *Draft) error
	// Loaded is called when the cluster holds all of the Archive, before any voter is cut off again. It may be nil.
	Loaded func(context.Context)
}

func newReplacementID() uint64 { return rand.Uint64() | 1 }

// Replace makes the whole of a replacement, or none of it.
func (s *Set) Replace(ctx context.Context, r Replacement) error {
	return s.exclusivelyForLong(ctx, func(ctx context.Context) error {
		if err := s.prepare(ctx, r); err != nil {
			return err
		}
		if r.Empty { // A dead letter that was written after its topic's end had been noted would stay.
			release, err := s.deadLetters.Hold(ctx)
			if err != nil {
				return fmt.Errorf("a share group is still writing dead letters: %w", err)
			}
			defer release()
		}
		d, err := s.stage(ctx, r)
		if err != nil || d == nil {
			return err
		}
		// The caller may go away now. Only the end of the cluster stops what remains.
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(s.ctx, cancel)()
		return s.commitAndFinish(ctx, r, d)
	})
}

func (s *Set) prepare(ctx context.Context, r Replacement) error {
	if r.Archive != nil {
		if err := r.Archive.seal(); err != nil {
			return err
		}
	}
	if r.Mend {
		return s.Mend(ctx)
	}
	return nil
}

// stage returns nil if there is nothing to replace.
func (s *Set) stage(ctx context.Context, r Replacement) (_ *Draft, err error) {
	d, err := s.newDraft(r)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			d.discard()
		}
	}()
	if r.Fill != nil {
		if err := r.Fill(ctx, d); err != nil {
			return nil, err
		}
	}
	if !r.Reset && !r.Empty && d.addsNothing() {
		return nil, nil
	}
	if r.Empty {
		if d.change.Starts, err = s.committedEnds(ctx, d.emptied); err != nil {
			return nil, err
		}
	}
	return d, cmp.Or(d.seal(), ctx.Err())
}

// Mend clears the faults, and brings every node back.
func (s *Set) Mend(ctx context.Context) error {
	return s.Exclusively(ctx, func(ctx context.Context) error {
		s.faults.Clear()
		for _, n := range s.nodes {
			n.heal()
			if err := n.start(); err != nil {
				return err
			}
		}
		return s.startWaitingBrokers(ctx)
	})
}

// committedEnds gives the offsets at which some topics must start to be empty.
func (s *Set) committedEnds(ctx context.Context, topics []*metadata.Topic) (map[metadata.UUID][]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, verbTimeout)
	defer cancel()
	ends := map[metadata.UUID][]int64{}
	for _, t := range topics {
		for i := range t.Partitions {
			p, err := s.leader(t, int32(i))
			if err != nil {
				return nil, err
			}
			// Records that have yet to be committed would otherwise turn up afterwards.
			end := p.Log().Offsets().End
			if err := p.AwaitCommit(ctx, replication.AnyEpoch, end); err != nil {
				return nil, refusal.Conflictf("%s has records that are not committed; mend its replicas first: %v", p, err)
			}
			ends[t.ID] = append(ends[t.ID], int64(end))
		}
	}
	return ends, nil
}

// leader finds the replica that leads a partition now.
func (s *Set) leader(t *metadata.Topic, index int32) (*replication.Partition, error) {
	state := s.Metadata().TopicByID(t.ID).Partition(index)
	if state == nil {
		return nil, refusal.Conflictf("the topic %s was deleted meanwhile; try again", t.Name)
	}
	p := s.replica(state.Leader, t.Name, index)
	if p == nil {
		return nil, refusal.Conflictf("%s-%d has no leader; start one of the brokers %v first", t.Name, index, state.Replicas)
	}
	return p, nil
}

func (s *Set) commitAndFinish(ctx context.Context, r Replacement, d *Draft) error {
	if r.Reset || r.Empty {
		defer s.auditor.AroundReset(r.Spared)()
	}
	if r.Archive != nil {
		// A restored partition may keep its topic id and its epoch. So a follower could not tell that its leader still
		// has the old log.
		s.setAllLagging(true)
	}
	s.clock.Expect(d.skipped)
	if err := s.commit(ctx, d); err != nil {
		if r.Archive != nil {
			s.setAllLagging(false)
		}
		return err
	}
	s.deadLetters.NoteEmptied(d.change.Starts)
	if r.Archive != nil {
		s.deadLetters.Forget()
	}
	if r.Reset {
		defer s.chaos.nextRound()
		s.activity.Forget()
		for _, n := range s.nodes {
			n.ResetLogLevels()
		}
	}
	finish := func(ctx context.Context) error { return s.finish(ctx, d.plan) }
	if r.Archive != nil {
		return r.Archive.restoreNodes(ctx, finish, r.Loaded)
	}
	return finish(ctx)
}

func (s *Set) setAllLagging(lagging bool) {
	for _, n := range s.nodes {
		n.setLagging(lagging)
	}
}

// commit returns once every broker that can be reached has taken the replacement.
func (s *Set) commit(ctx context.Context, d *Draft) error {
	ctx, cancel := context.WithTimeout(ctx, verbTimeout)
	defer cancel()
	image, refused, err := s.propose(ctx, d.change)
	if refused != nil {
		s.clock.Set(s.clock.Skipped())
		d.discard()
		return refusal.Conflictf("%v", refused)
	}
	if d.archive != nil {
		d.archive.handedOver = true
	}
	if err != nil { // All that was staged stays, since the entry may yet be committed.
		return fmt.Errorf("the controller did not confirm the change; after a restart the cluster will have all of it "+
			"or none of it: %w", err)
	}
	s.clock.Set(d.skipped)
	for _, n := range s.nodes {
		if b := n.healthy(); b != nil {
			if _, err := b.Member().Await(ctx, func(v *replication.View) bool { return v.Index >= image.Index }); err != nil {
				return fmt.Errorf("node %d has yet to take the change, as its log tells; a restart finishes it: %w", n.id, err)
			}
		}
	}
	return nil
}

// propose asks again for as long as the outcome is unknown, as it is when the controller changes.
func (s *Set) propose(ctx context.Context, change *replication.Replacement,
) (image *metadata.Image, refused, err error) {
	const (
		retryDelay = 20 * time.Millisecond
		patience   = 10 * time.Second
	)
	for giveUp := time.Now().Add(patience); ; {
		err = errors.New("the voters have no leader")
		if n := s.controller(); n != nil {
			image, refused, err = n.Voter().Replace(ctx, change)
		}
		if err == nil || time.Now().After(giveUp) || !clock.Sleep(ctx, retryDelay) {
			return image, refused, err
		}
	}
}
