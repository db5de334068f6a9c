// Package share hands out the records of the partitions that this broker leads to the members of share groups
// (KIP-932). window.go has the rules. At all times:
//   - A record is locked by at most one member of a group.
//   - A verdict is confirmed only once package sharestate has it, and a group's start passes no record without one,
//     unless that record is gone from the log or has run out of deliveries.
//   - Nor does it pass a record whose dead letter has yet to be tried.
//   - A group without a session or a dead letter here has no state, timer or goroutine here.
package share

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/protocol"
)

// Store is the share coordinators, wherever they are.
type Store interface {
	Read(ctx context.Context, k sharestate.Key, leaderEpoch int32) (sharestate.State, error)
	Write(ctx context.Context, k sharestate.Key, change sharestate.State) error
}

// Options are what Sessions need from their broker.
type Options struct {
	Store       Store
	DeadLetters DeadLetterQueue
	Settings    func(group string) config.ShareGroup
	MaxSessions int
	Clock       clock.Clock
	Logger      *slog.Logger
}

// Sessions are the share sessions of one broker.
type Sessions struct {
	Options
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex // Also guards the maps of each group, and the epoch and partitions of each session.
	groups map[string]*group
	count  int
}

// group is a share group as this broker sees it.
type group struct {
	*Sessions
	id         string
	sessions   map[string]*Session // By member id.
	partitions map[sharestate.Key]*partition
	users      int          // Its sessions, also those that are giving records back, and its writers of dead letters.
	opened     atomic.Int64 // How many sessions there have been.
}

// New returns Sessions of which none is open.
func New(options Options) *Sessions {
	s := &Sessions{Options: options, groups: map[string]*group{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Close waits for the work in the background. Locks are forgotten, as in a crash.
func (s *Sessions) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.running.Wait()
	for _, p := range s.allPartitions() {
		p.forget()
	}
}

func (p *partition) forget() {
	p.mu.Lock()
	p.log = nil
	p.unlock()
}

func (s *Sessions) background(task func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.running.Go(task)
	}
}

// Open begins a member's session in place of any earlier one, whose locks it inherits. It ends with its connection.
func (s *Sessions) Open(connection context.Context, groupID, member string) (*Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.groups[groupID]
	if g == nil {
		g = &group{Sessions: s, id: groupID, sessions: map[string]*Session{}, partitions: map[sharestate.Key]*partition{}}
	}
	switch former := g.sessions[member]; {
	case former != nil:
		former.detach()
	case s.count >= s.MaxSessions:
		return nil, protocol.Errorf(kerr.ShareSessionLimitReached,
			"This broker has %d share sessions: see group.share.max.share.sessions.", s.count)
	default:
		s.count++
		g.users++
	}
	session := &Session{group: g, member: member, epoch: 1, wake: make(chan struct{}, 1)}
	session.detach = context.AfterFunc(connection, func() { s.background(session.End) })
	s.groups[groupID], g.sessions[member] = g, session
	g.opened.Add(1)
	return session, nil
}

// Resume finds a session for its next request, or for its last, whose epoch is FinalEpoch.
func (s *Sessions) Resume(groupID, member string, epoch int32) (*Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.groups[groupID]
	if g == nil || g.sessions[member] == nil {
		return nil, kerr.ShareSessionNotFound
	}
	session := g.sessions[member]
	if epoch != FinalEpoch && epoch != session.epoch {
		return nil, kerr.InvalidShareSessionEpoch
	}
	session.epoch = max(session.epoch+1, 1)
	return session, nil
}

// Partitions lists those in a member's session, if it has one.
func (s *Sessions) Partitions(groupID, member string) []sharestate.Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	if g := s.groups[groupID]; g != nil && g.sessions[member] != nil {
		return slices.Clone(g.sessions[member].wanted)
	}
	return nil
}

func (g *group) wakeSessions() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, session := range g.sessions {
		session.PartitionChanged(false)
	}
}

func (s *Sessions) allPartitions() (all []*partition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.groups {
		all = slices.AppendSeq(all, maps.Values(g.partitions))
	}
	return all
}

// Expire ends the locks that are due, without waiting for their timers.
func (s *Sessions) Expire() {
	for _, p := range s.allPartitions() {
		p.changeInBackground(p.expire)
	}
}

// Lock is records that a member holds.
type Lock struct {
	sharestate.Run
	Member        string
	Age, Duration time.Duration
}

// Locks lists those of the wanted groups, for people.
func (s *Sessions) Locks(wanted func(group string) bool) map[sharestate.Key][]Lock {
	locks := map[sharestate.Key][]Lock{}
	for _, p := range s.allPartitions() {
		if !wanted(p.key.Group) {
			continue
		}
		p.mu.Lock()
		for _, r := range p.runs {
			if r.Status == sharestate.Acquired && p.log != nil {
				locks[p.key] = append(locks[p.key], Lock{r.Run, r.member, p.Clock.Since(r.since), r.duration})
			}
		}
		p.mu.Unlock()
	}
	return locks
}
