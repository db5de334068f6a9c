package share

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol"
)

// retryInterval is how soon a state that could not be stored is tried again.
const retryInterval = time.Second

// Log is a partition that this broker leads, in one leader epoch. Two are equal only if both of those are:
// a snapshot's load can bring back a topic's id and epoch with another log.
type Log interface {
	fmt.Stringer
	Epoch() int32
	// IsOutdated reports that the cluster has been reset or has loaded a snapshot since. Epochs cannot tell that, as
	// they go back too.
	IsOutdated() bool
	// Offsets fails until the high watermark is known.
	Offsets() (log.Offsets, error)
	Read(from int64, maxBytes int, atLeastOne, readCommitted bool) (log.Range, error)
	// OffsetAt is that of the first record from a time on, or negative if there is none.
	OffsetAt(t time.Time) (int64, error)
}

// partition is a group's window on one log.
type partition struct {
	*group
	key sharestate.Key
	// mu guards the rest. It is held while the state is stored.
	mu clock.Mutex

	window
	log        Log // Nil until the state has been read, and once it is out of date.
	stateEpoch int32
	// checkedFor is how many sessions the group had opened when the state was last read. The group may have been reset
	// before a session, but not during one.
	checkedFor  int64
	storedStart int64
	timer       *time.Timer
	archiving   bool // A goroutine is writing its dead letters.
}

// with runs an action on the window as it is in the log's epoch.
func (p *partition) with(ctx context.Context, l Log, settings config.ShareGroup, action func() error) error {
	if p.mu.LockContext(ctx) != nil {
		return kerr.RequestTimedOut
	}
	defer p.unlock()
	if p.log != l || p.checkedFor != p.opened.Load() {
		if err := p.load(l, settings); err != nil {
			return p.noteFailure(err)
		}
	}
	p.expire(settings)
	return action()
}

// changeInBackground is with for a change that nobody waits for. If it cannot be stored now, it will be later.
func (p *partition) changeInBackground(change func(config.ShareGroup)) {
	p.mu.Lock()
	defer p.unlock()
	if p.log != nil {
		change(p.Settings(p.key.Group))
		_ = p.store(&p.window)
	}
}

func (p *partition) load(l Log, settings config.ShareGroup) error {
	opened := p.opened.Load()
	s, err := p.Store.Read(p.ctx, p.key, l.Epoch())
	if err != nil {
		return err
	}
	if p.log != l || s.StateEpoch != p.stateEpoch || s.Start < p.storedStart {
		p.log, p.window, p.stateEpoch, p.storedStart = nil, restore(s), s.StateEpoch, s.Start
	}
	if p.start == sharestate.NoOffset {
		if p.start, err = p.firstOffset(l, settings); err != nil {
			return err
		}
		// Nothing is delivered before this is stored, or "latest" could mean a later place after a failover.
		p.log, p.runs, p.changed = l, nil, true
		if err := p.store(&p.window); err != nil {
			p.log = nil
			return err
		}
	}
	p.log, p.checkedFor = l, opened
	return nil
}

// firstOffset follows share.auto.offset.reset.
func (p *partition) firstOffset(l Log, settings config.ShareGroup) (int64, error) {
	offsets, err := l.Offsets()
	switch {
	case err != nil || settings.StartAgo == config.Forever:
		return int64(offsets.Start), err
	case settings.StartAgo > 0:
		if offset, err := l.OffsetAt(p.Clock.Now().Add(-settings.StartAgo)); err != nil || offset >= 0 {
			return offset, err
		}
	}
	return int64(offsets.HighWatermark), nil
}

// store writes a window if it has changed.
func (p *partition) store(w *window) error {
	if !w.changed {
		return nil
	}
	if p.log.IsOutdated() {
		return p.noteFailure(kerr.FencedStateEpoch)
	}
	s := w.state()
	s.StateEpoch, s.LeaderEpoch = p.stateEpoch, p.log.Epoch()
	if err := p.Store.Write(p.ctx, p.key, s); err != nil {
		return p.noteFailure(err)
	}
	for _, r := range w.exhausted {
		p.Logger.Warn("records ran out of deliveries, and the share group goes on without them", "group", p.key.Group,
			"partition", p.log.String(), "first", r.First, "last", r.Last, "deliveries", r.Deliveries)
	}
	w.changed, w.exhausted, p.storedStart = false, nil, w.start
	p.wakeSessions()
	return nil
}

// noteFailure drops a window that is out of date, and gives the error a code that share consumers know.
func (p *partition) noteFailure(err error) error {
	switch code := kerr.TypedErrorForCode(protocol.Code(err)); code {
	case kerr.FencedStateEpoch, kerr.FencedLeaderEpoch, kerr.NotLeaderForPartition:
		p.log = nil
		return protocol.Errorf(kerr.NotLeaderForPartition, "The partition has been reset or has another leader.")
	case kerr.InvalidRequest, kerr.UnknownTopicOrPartition:
		p.log = nil
		return protocol.Errorf(kerr.UnknownTopicOrPartition, "The share group has not been given this partition.")
	default:
		return protocol.Errorf(kerr.CoordinatorNotAvailable, "The share group's state is out of reach: %v", err)
	}
}

func (p *partition) expire(settings config.ShareGroup) {
	p.release(settings, func(l lock) bool { return p.Clock.Since(l.since) >= l.duration })
}

// unlock sets the timer for the next lock to expire, or for a change that is yet to be stored. It also starts
// the writing of dead letters.
func (p *partition) unlock() {
	defer p.mu.Unlock()
	p.startArchiving()
	due := config.Forever
	if p.changed {
		due = retryInterval
	}
	for _, r := range p.runs {
		if r.Status == sharestate.Acquired {
			due = min(due, r.duration-p.Clock.Since(r.since))
		}
	}
	if p.timer != nil {
		p.timer.Stop()
	}
	if due != config.Forever && p.log != nil && p.ctx.Err() == nil {
		p.timer = time.AfterFunc(due, func() { p.background(func() { p.changeInBackground(p.expire) }) })
	}
}

func (p *partition) acquire(l lock, want *FetchLimits, settings config.ShareGroup) (Delivery, error) {
	offsets, err := p.log.Offsets()
	if err != nil {
		return Delivery{}, nil //nolint:nilerr // A new leader has nothing to hand out until it knows what is committed.
	}
	if start := int64(offsets.Start); start > p.start {
		p.skip(p.start, start-1)
	}
	a := acquisition{window: &p.window, want: want, settings: settings, lock: l}
	if next, _ := p.nextAvailable(p.start, settings.MaxLocks); next < int64(offsets.HighWatermark) {
		err = a.readFrom(p.log)
	}
	if len(a.Acquired) > 0 || errors.Is(err, kerr.OffsetOutOfRange) { // Retention has just moved the start.
		err = nil
	}
	failure := p.store(&p.window)
	if p.log == nil {
		return Delivery{}, failure
	}
	return a.Delivery, err
}

// applyAcks changes nothing unless all of the verdicts are valid and stored.
func (p *partition) applyAcks(acks []Ack, renewed lock, settings config.ShareGroup) error {
	next := p.clone()
	if err := next.acknowledge(acks, renewed, settings); err != nil {
		return err
	}
	if err := p.store(&next); err != nil {
		return err
	}
	p.window = next
	return nil
}
