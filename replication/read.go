package replication

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// Fetch is a request to read one partition, from a consumer or a follower.
type Fetch struct {
	Offset      record.Offset
	LeaderEpoch record.LeaderEpoch // What the reader believes it to be, or AnyEpoch.
	LastEpoch   record.LeaderEpoch // Of the last record that the reader has, or AnyEpoch.
	MaxBytes    int
	AtLeastOne  bool // Return the first batch even if it is over MaxBytes.

	// For a consumer.
	ReadCommitted bool
	AnyReplica    bool // A follower may serve it (KIP-392).

	// For a follower; Replica is negative otherwise.
	Replica     int32
	BrokerEpoch int64
	LogStart    record.Offset
}

// Fetched is the outcome of a Fetch. The caller releases its Range.
type Fetched struct {
	log.Range
	// Diverged says that the reader's log and this one agree only up to the end of an earlier epoch (KIP-595).
	Diverged bool
	Epoch    record.LeaderEpoch
	EpochEnd record.Offset
}

// Read serves a fetch without waiting.
func (p *Partition) Read(f Fetch) (Fetched, error) {
	if diverged, err := p.admit(f); err != nil || diverged.Diverged {
		return diverged, err
	}
	bound := log.ToHighWatermark
	var rate int64 = unthrottled
	if f.Replica >= 0 {
		bound, rate = log.ToEnd, p.sendingRate(f.Replica)
		f.MaxBytes = int(min(int64(f.MaxBytes), rate))
		if p.member.sending.take(rate, 0) > 0 {
			f.MaxBytes, f.AtLeastOne = 0, false
		}
	} else if f.ReadCommitted {
		bound = log.ToLastStable
	}
	found, err := p.log.Read(f.Offset, f.MaxBytes, f.AtLeastOne, bound)
	if f.Replica >= 0 && p.log.FirstHole() != record.NoOffset && p.isSteppingDown() {
		found.Release() // The follower would take the lost records for deleted ones, and drop its own.
		return Fetched{}, kerr.NotLeaderForPartition
	}
	p.member.sending.take(rate, found.SizeBytes)
	return Fetched{Range: found}, WithCode(err)
}

func (p *Partition) isSteppingDown() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reportTrouble() || p.leader == nil
}

// admit checks that the reader's log is a prefix of this one. Only then does a follower's fetch count as progress.
func (p *Partition) admit(f Fetch) (out Fetched, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.checkEpoch(f.LeaderEpoch); err != nil {
		return out, err
	}
	if p.leader == nil && (!f.AnyReplica || p.state.Replicas == nil) {
		return out, kerr.NotLeaderForPartition
	}
	out.Offsets = p.log.Offsets()
	if f.Replica >= 0 && p.log.FirstHole() != record.NoOffset && p.reportTrouble() {
		return out, kerr.NotLeaderForPartition
	}
	if f.Offset < out.Offsets.Start {
		return out, kerr.OffsetOutOfRange
	}
	if f.LastEpoch != AnyEpoch {
		out.Epoch, out.EpochEnd = p.log.EndOfEpoch(f.LastEpoch)
		if out.EpochEnd == record.NoOffset {
			return out, kerr.OffsetOutOfRange
		}
		out.Diverged = out.Epoch < f.LastEpoch || out.EpochEnd < f.Offset
		if out.Diverged {
			if f.Replica >= 0 && p.yieldsTo(f) {
				return Fetched{}, kerr.NotLeaderForPartition
			}
			return out, nil
		}
	}
	if f.Offset > out.Offsets.End {
		return out, kerr.OffsetOutOfRange
	}
	if f.Replica >= 0 {
		err = p.noteFetch(f, out.Offsets)
	}
	return out, err
}

// Position returns a leader's offsets and epoch. committed is false while its high watermark may still be behind the
// one that the last leader gave out (KIP-207).
func (p *Partition) Position(epoch record.LeaderEpoch) (
	o log.Offsets, own record.LeaderEpoch, committed bool, err error,
) {
	p.mu.Lock()
	defer p.mu.Unlock()
	o, own = p.log.Offsets(), record.LeaderEpoch(p.state.LeaderEpoch)
	err = p.checkLeader(epoch)
	return o, own, err == nil && o.HighWatermark >= p.leader.EpochStart, err
}
