package replication

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication/internal/isr"
)

// AnyEpoch stands where a caller does not insist on a leader epoch.
const AnyEpoch = record.NoLeaderEpoch

// Partition is this broker's replica of one partition. It has no goroutine and no timer.
// Its errors carry Kafka's codes.
type Partition struct {
	member  *Member
	log     *log.Log
	fetcher *fetcher // Only the reconciler uses it.
	sent    traffic

	mu       sync.Mutex
	image    *metadata.Image // Says which brokers are live.
	state    metadata.Partition
	leader   *isr.Tracker // Nil unless this broker leads.
	watchers []Watcher
	changed  broadcast
	trimming int // How many requests wait for the followers to move their log starts.

	// copiedFromStartIn is the leader epoch in which this follower last began with an empty log. See mustCopyAfresh.
	copiedFromStartIn int32
	fetchedCleaned    bool // See compactLikeLeader.

	announcedStart record.Offset
	storageFailure error
	counters       Counters

	// While writes are being synced (flush.messages), the high watermark stops short of them.
	syncing int
	synced  record.Offset
}

// Watcher is a fetch that waits on a partition.
type Watcher interface {
	// PartitionChanged is called under the partition's lock, and must not block. If forFollowers is set, a consumer
	// would see no change, as after a write that is not committed yet.
	PartitionChanged(forFollowers bool)
}

func newPartition(m *Member, l *log.Log) *Partition {
	return &Partition{
		member: m, log: l, state: metadata.Partition{Leader: metadata.NoLeader, LeaderEpoch: -1}, copiedFromStartIn: -1,
	}
}

func (p *Partition) String() string {
	return fmt.Sprintf("%s-%d", p.log.ID().Topic, p.log.ID().Partition)
}

func (p *Partition) logger() *slog.Logger {
	return p.member.options.Logger.With("partition", p.String())
}

// Log is the partition's log, for reading and for housekeeping. Writes go through Append.
func (p *Partition) Log() *log.Log { return p.log }

// update takes in the partition's state from a new image.
func (p *Partition) update(image *metadata.Image, state metadata.Partition, topicMinISR int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	was := p.state
	unchanged := state.Epoch == was.Epoch && state.LeaderEpoch == was.LeaderEpoch &&
		(p.leader == nil || p.leader.MinISR() == state.EffectiveMinISR(topicMinISR))
	p.image, p.state = image, state
	if unchanged && len(state.ISR) == len(state.Replicas) {
		return
	}
	p.log.HoldTombstones(slices.DeleteFunc(slices.Clone(state.Replicas), func(id int32) bool {
		return slices.Contains(state.ISR, id)
	}))
	switch {
	case state.Leader != p.member.id:
		p.leader = nil
		p.reportLogEnd()
	case p.awaitsLaterEpoch():
		p.leader = nil
	case p.leader == nil || state.LeaderEpoch != was.LeaderEpoch:
		p.applyRecordedStart()
		p.leader = isr.NewTracker(p.log.BeginEpoch(record.LeaderEpoch(state.LeaderEpoch)))
	}
	if p.leader != nil {
		if state.Start > was.Start {
			p.applyRecordedStart()
		}
		p.counters.countISR(was.ISR, state.ISR)
		p.leader.Update(state, topicMinISR, time.Now())
		p.advanceHighWatermark()
		p.reportBound(topicMinISR)
	}
	p.reportTrouble()
	p.notify(false)
}

// retire ends the replica's service, and fails whatever waits on it.
func (p *Partition) retire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leader, p.state = nil, metadata.Partition{Leader: metadata.NoLeader, LeaderEpoch: p.state.LeaderEpoch}
	p.notify(false)
}

// Leads returns nil if this broker leads the partition, in that epoch unless it is AnyEpoch.
func (p *Partition) Leads(epoch record.LeaderEpoch) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.checkLeader(epoch)
}

func (p *Partition) checkLeader(epoch record.LeaderEpoch) error {
	if err := p.checkEpoch(epoch); err != nil {
		return err
	}
	if p.leader == nil {
		return kerr.NotLeaderForPartition
	}
	return nil
}

// checkEpoch tells a client whether it or this broker is behind on the metadata (KIP-320).
func (p *Partition) checkEpoch(epoch record.LeaderEpoch) error {
	switch own := record.LeaderEpoch(p.state.LeaderEpoch); {
	case epoch == AnyEpoch || epoch == own:
		return nil
	case epoch < own:
		return kerr.FencedLeaderEpoch
	default:
		return kerr.UnknownLeaderEpoch
	}
}

// Watch has w called at every change until Unwatch.
func (p *Partition) Watch(w Watcher) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watchers = append(p.watchers, w)
}

// Unwatch undoes Watch.
func (p *Partition) Unwatch(w Watcher) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.watchers, w); i >= 0 {
		p.watchers = slices.Delete(p.watchers, i, i+1)
	}
}

func (p *Partition) notify(forFollowers bool) {
	for _, w := range p.watchers {
		w.PartitionChanged(forFollowers)
	}
	if !forFollowers {
		p.changed.fire()
	}
}
