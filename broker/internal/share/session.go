package share

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/protocol"
)

// The epochs of a session's first and last request.
const (
	OpeningEpoch = 0
	FinalEpoch   = -1
)

// Session is one member's reading from this broker.
type Session struct {
	group  *group
	member string
	epoch  int32            // Of the next request.
	wanted []sharestate.Key // The partitions that it fetches from.
	wake   chan struct{}
	detach func() bool // From its connection.
	ended  atomic.Bool
}

// Update adds and drops partitions, and lists all in an order that gives each its turn to be first.
func (s *Session) Update(added []sharestate.Key, drops func(sharestate.Key) bool) []sharestate.Key {
	s.group.mu.Lock()
	defer s.group.mu.Unlock()
	if len(s.wanted) > 1 {
		s.wanted = append(s.wanted[1:], s.wanted[0])
	}
	seen := make(map[sharestate.Key]bool, len(s.wanted))
	s.wanted = slices.DeleteFunc(append(s.wanted, added...), func(k sharestate.Key) bool {
		repeated := seen[k]
		seen[k] = true
		return repeated || drops(k)
	})
	return slices.Clone(s.wanted)
}

// Woken delivers when there may be more to acquire.
func (s *Session) Woken() <-chan struct{} { return s.wake }

// PartitionChanged implements replication.Watcher.
func (s *Session) PartitionChanged(forFollowers bool) {
	if !forFollowers {
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

func (s *Session) with(
	ctx context.Context, k sharestate.Key, l Log, settings config.ShareGroup, action func(*partition, lock) error,
) error {
	g := s.group
	g.mu.Lock()
	p := g.partitions[k]
	if p == nil {
		p = &partition{group: g, key: k, mu: clock.NewMutex()}
		g.partitions[k] = p
	}
	g.mu.Unlock()
	return p.with(ctx, l, settings, func() error {
		if s.ended.Load() { // Nobody would give back what it locked now.
			return kerr.NotLeaderForPartition
		}
		return action(p, lock{s.member, g.Clock.Now(), settings.LockDuration})
	})
}

// Acquire locks records for the member, and takes them off what it wants.
func (s *Session) Acquire(
	ctx context.Context, k sharestate.Key, l Log, settings config.ShareGroup, want *FetchLimits,
) (d Delivery, err error) {
	err = s.with(ctx, k, l, settings, func(p *partition, held lock) (err error) {
		d, err = p.acquire(held, want, settings)
		return err
	})
	return d, err
}

// Waiting counts the bytes that could be acquired, up to about a limit.
func (s *Session) Waiting(ctx context.Context, k sharestate.Key, l Log, settings config.ShareGroup, limit int,
) (sizeBytes int, err error) {
	err = s.with(ctx, k, l, settings, func(p *partition, _ lock) error {
		next, ok := p.nextAvailable(p.start, settings.MaxLocks)
		if !ok {
			return nil
		}
		found, err := l.Read(next, limit, true, settings.ReadCommitted)
		sizeBytes = found.SizeBytes
		if found.More {
			sizeBytes = limit
		}
		found.Release()
		return err
	})
	return sizeBytes, err
}

// Acknowledge applies all of the member's verdicts on one partition, or none.
func (s *Session) Acknowledge(ctx context.Context, k sharestate.Key, l Log, settings config.ShareGroup, acks []Ack,
) error {
	if !settings.MayRenew && slices.ContainsFunc(acks, func(a Ack) bool { return a.Verdict == Renew }) {
		return protocol.Errorf(kerr.InvalidRecordState, "The group has share.renew.acknowledge.enable=false.")
	}
	return s.with(ctx, k, l, settings, func(p *partition, renewed lock) error {
		return p.applyAcks(acks, renewed, settings)
	})
}

// End gives back all that the member holds. Those deliveries count.
func (s *Session) End() {
	g := s.group
	g.mu.Lock()
	if g.sessions[s.member] != s {
		g.mu.Unlock()
		return
	}
	s.detach()
	s.ended.Store(true)
	delete(g.sessions, s.member)
	g.count--
	partitions, endedAt := slices.Collect(maps.Values(g.partitions)), g.Clock.Now()
	g.mu.Unlock()

	for _, p := range partitions {
		p.changeInBackground(func(settings config.ShareGroup) {
			// Later locks are those of the member's next session.
			p.release(settings, func(l lock) bool { return l.member == s.member && !l.since.After(endedAt) })
		})
	}
	g.leave()
}

// join keeps the group here until a call of leave. It reports false if the last user has left already.
func (g *group) join() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.users == 0 {
		return false
	}
	g.users++
	return true
}

// leave drops the group with its last user.
func (g *group) leave() {
	var dropped []*partition
	g.mu.Lock()
	g.users--
	if g.users == 0 {
		delete(g.groups, g.id)
		dropped = slices.Collect(maps.Values(g.partitions))
	}
	g.mu.Unlock()
	for _, p := range dropped {
		p.forget()
	}
}
