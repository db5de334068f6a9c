package replication

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication/internal/controller"
	"github.com/minikafka/minikafka/replication/internal/isr"
)

// Write is one batch for a leader to append.
type Write struct {
	// ExpectedEnd, if it is set, refuses the write unless the log ends there.
	ExpectedEnd *record.Offset

	Records []byte // Changed in place.
	AcksAll bool   // Refuse it if the ISR is too small to commit it.
	// LeaderEpoch must be set: to the epoch that the writer relies on, or to AnyEpoch.
	log.AppendOptions
}

// Receipt says where a write went. It is not yet a promise: see AwaitCommit.
type Receipt struct {
	log.Appended
	LeaderEpoch record.LeaderEpoch
	LogStart    record.Offset
	Committed   bool // The high watermark has passed it already, as it has at once when there are no followers.
}

// Append checks a batch and writes it to the leader's log.
func (p *Partition) Append(w Write) (Receipt, error) {
	batch, invalid := p.log.Validate(w.Records, w.Origin) // The costly part, which needs no lock.
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.checkLeader(w.LeaderEpoch) != nil {
		return Receipt{}, kerr.NotLeaderForPartition
	}
	if w.AcksAll && p.leader.BelowMinimum() {
		return Receipt{}, p.tooFewReplicas(kerr.NotEnoughReplicas)
	}
	if invalid != nil {
		return Receipt{}, WithCode(invalid)
	}
	if w.ExpectedEnd != nil && *w.ExpectedEnd != p.log.Offsets().End {
		return Receipt{}, protocol.Errorf(kerr.OffsetNotAvailable, "%s does not end at offset %d", p, *w.ExpectedEnd)
	}
	w.LeaderEpoch = record.LeaderEpoch(p.state.LeaderEpoch)
	appended, err := p.log.Append(batch, w.AppendOptions)
	if err == nil || errors.Is(err, log.ErrStorage) {
		p.storageFailure = err
	}
	if err != nil {
		p.checkDisk(err)
		return Receipt{}, WithCode(err)
	}
	if !appended.Duplicate {
		p.counters.BytesIn += int64(len(batch))
		p.counters.RecordsIn += int64(appended.NextOffset - appended.BaseOffset)
	}
	if len(p.leader.Followers) > 0 && !appended.Duplicate {
		p.leader.Appending(appended.BaseOffset, time.Now())
	}
	if appended.NeedsSync {
		if err := p.sync(appended); err != nil {
			return Receipt{}, WithCode(err)
		}
		if p.checkLeader(w.LeaderEpoch) != nil {
			return Receipt{}, kerr.NotLeaderForPartition
		}
	}
	p.notify(!p.advanceHighWatermark())
	offsets := p.log.Offsets()
	return Receipt{appended, w.LeaderEpoch, offsets.Start, offsets.HighWatermark >= appended.NextOffset}, nil
}

// sync lets go of the lock while it waits for the disk, so that other writes can share the sync.
func (p *Partition) sync(appended log.Appended) error {
	p.syncing++
	if p.syncing == 1 {
		p.synced = appended.BaseOffset
	}
	p.notify(true) // Followers may copy it meanwhile.
	p.mu.Unlock()
	err := p.log.Sync(appended.NextOffset)
	p.mu.Lock()
	p.syncing--
	if err == nil {
		p.synced = max(p.synced, appended.NextOffset)
	}
	return err
}

func (p *Partition) tooFewReplicas(code *kerr.Error) error {
	return protocol.Errorf(code, "the ISR of %s is %v, which is fewer than min.insync.replicas=%d",
		p, p.state.ISR, p.leader.MinISR())
}

// advanceHighWatermark raises the high watermark as far as the ISR allows, and reports whether it moved.
func (p *Partition) advanceHighWatermark() bool {
	offsets := p.log.Offsets()
	end := offsets.End
	if p.syncing > 0 {
		end = min(end, p.synced)
	}
	committed := p.leader.Committed(end)
	return committed > offsets.HighWatermark && p.log.SetHighWatermark(committed)
}

// AwaitCommit returns nil once every replica in the ISR has the log up to next. It is tied to a leader epoch:
// otherwise a leader that left and came back could acknowledge other records at the same offsets. After any error, it
// is unknown whether the records will be committed.
func (p *Partition) AwaitCommit(ctx context.Context, epoch record.LeaderEpoch, next record.Offset) error {
	return p.await(ctx, epoch, func() (bool, error) {
		if p.log.Offsets().HighWatermark >= next {
			return true, nil
		}
		if p.leader.BelowMinimum() {
			return true, p.tooFewReplicas(kerr.NotEnoughReplicasAfterAppend)
		}
		return false, nil
	})
}

// AwaitEpochStart returns nil once all that the leader inherited is committed. Until then its high watermark may be
// behind what an earlier leader acknowledged.
func (p *Partition) AwaitEpochStart(ctx context.Context, epoch record.LeaderEpoch) error {
	return p.await(ctx, epoch, func() (bool, error) { return p.log.Offsets().HighWatermark >= p.leader.EpochStart, nil })
}

// await calls check under the lock after each change, for as long as this broker leads in that epoch.
func (p *Partition) await(ctx context.Context, epoch record.LeaderEpoch, check func() (done bool, err error)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.checkLeader(epoch) == nil {
		if done, err := check(); done {
			return err
		}
		if ctx.Err() != nil {
			return kerr.RequestTimedOut
		}
		changed := p.changed.wait()
		p.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		p.mu.Lock()
	}
	return kerr.NotLeaderForPartition
}

// noteFetch learns from a follower's fetch how much of the log it holds.
func (p *Partition) noteFetch(f Fetch, offsets log.Offsets) error {
	b := p.image.Brokers[f.Replica]
	if b != nil && b.Fenced && b.Epoch == f.BrokerEpoch {
		return kerr.ReplicaNotAvailable // It would get past the bound that was noted for it. See reportBound.
	}
	fetch := isr.Fetch{
		Replica: f.Replica, BrokerEpoch: f.BrokerEpoch, Offset: f.Offset, LogStart: f.LogStart,
		Live: b != nil && b.Epoch == f.BrokerEpoch,
	}
	fetch.Live = fetch.Live && !slices.Contains(p.state.Offline, f.Replica)
	open, stepsBack := p.leader.Open, p.leader.StepsBack(fetch)
	if !p.leader.Fetched(fetch, offsets.HighWatermark, offsets.End, time.Now()) {
		if f.LeaderEpoch == AnyEpoch {
			return kerr.NotLeaderForPartition
		}
		return kerr.UnknownLeaderEpoch // It knows of an assignment that this broker has yet to hear of.
	}
	if stepsBack {
		// This fetch may have arrived late, on a connection that the follower has given up. The follower's present
		// session names a partition only when it moves, so wake that session to note the true offsets again.
		p.notify(true)
	}
	p.proposeIfNew(open)
	if p.advanceHighWatermark() {
		p.notify(false)
	} else if p.trimming > 0 {
		p.changed.fire()
	}
	return nil
}

func (p *Partition) checkLag(maxLag time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.leader == nil || len(p.leader.Followers) == 0 {
		return
	}
	open := p.leader.Open
	p.leader.CheckLag(p.log.Offsets().End, maxLag, time.Now())
	p.proposeIfNew(open)
	if p.advanceHighWatermark() {
		p.notify(false)
	}
}

func (p *Partition) proposeIfNew(before *isr.Proposal) {
	if open := p.leader.Open; open != before {
		p.member.proposals.submit(p, controller.Proposal{
			Epoch: open.Epoch, ISR: open.ISR, JoinerEpoch: open.JoinerEpoch, Reason: open.Reason,
		})
	}
}

// StorageFailure is why the log is offline, or why the disk refused the last write, if it did.
func (p *Partition) StorageFailure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.log.Offline(), p.storageFailure)
}

// FollowerEnds is how far each follower has fetched, by broker id. It is nil unless this broker leads.
func (p *Partition) FollowerEnds() map[int32]record.Offset {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.leader == nil {
		return nil
	}
	ends := map[int32]record.Offset{}
	for _, f := range p.leader.Followers {
		ends[f.ID] = f.LogEnd
	}
	return ends
}
