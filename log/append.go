package log

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

// Origin is who made a batch.
type Origin int8

const (
	// FromClient is a Produce request.
	FromClient Origin = iota
	// FromCoordinator is a group or transaction coordinator. It may write markers, needs no sequence numbers, and may
	// use the space that is kept in reserve on a full disk.
	FromCoordinator
)

// AppendOptions say how a leader appends a batch.
type AppendOptions struct {
	Origin      Origin
	LeaderEpoch record.LeaderEpoch
	// Guard is what BeginVerification returned for a transactional batch. The zero Guard skips that check.
	Guard Guard
	// TransactionVersion is that of a marker. From 2 on, a marker must raise its producer's epoch.
	TransactionVersion int8
}

// Appended is where a batch went.
type Appended struct {
	BaseOffset    record.Offset
	NextOffset    record.Offset
	LogAppendTime int64 // record.NoTimestamp unless the topic uses LogAppendTime.
	Duplicate     bool  // The batch was in the log already, and the rest describes that copy.
	NeedsSync     bool  // flush.messages asks for Sync(NextOffset) before the batch is acknowledged.
}

// Validate checks the records of one partition in a Produce request against the topic's settings, and returns the
// batch to append. It may patch records in place. It takes no lock, and is the costly half of an append.
func (l *Log) Validate(records []byte, origin Origin) (record.Batch, error) {
	c := l.Config()
	rules := record.Rules{
		NowMs:          l.store.clock.Now().UnixMilli(),
		MaxBatchBytes:  int64(c.MaxMessageBytes),
		MaxRecordBytes: int64(c.MaxDecompressedBytes),
		NeedKeys:       c.Compact,
		LogAppendTime:  c.LogAppendTime,
		MaxBeforeMs:    c.TimestampBeforeMaxMillis,
		MaxAfterMs:     c.TimestampAfterMaxMillis,
		Internal:       origin == FromCoordinator,
	}
	rules.Compression, rules.Reencode = CompressionOf(c)
	b, err := record.Validate(records, &rules)
	if err == nil || errors.Is(err, record.ErrInvalidTimestamp) {
		l.noticeTimestamp(record.Batch(records).MaxTimestamp())
	}
	if err == nil && b.SizeBytes() > c.SegmentBytes {
		return nil, fmt.Errorf("%w: it has %d bytes, and %s", ErrBatchExceedsSegment, len(b), c.Setting("segment.bytes"))
	}
	return b, err
}

// CompressionOf returns the codec in which a topic stores its batches, unless that is left to the producer.
func CompressionOf(c *config.Topic) (_ record.Compression, fixed bool) {
	switch c.Compression {
	case config.CompressionNone:
		return record.Compression{}, true
	case config.CompressionGzip:
		return record.Compression{Codec: record.Gzip, Level: c.GzipLevel}, true
	case config.CompressionSnappy:
		return record.Compression{Codec: record.Snappy}, true
	case config.CompressionLZ4:
		return record.Compression{Codec: record.LZ4, Level: c.LZ4Level}, true
	case config.CompressionZstd:
		return record.Compression{Codec: record.Zstd, Level: c.ZstdLevel}, true
	default:
		return record.Compression{}, false
	}
}

// Append writes a batch that Validate returned, as the partition's leader. It sets the batch's offset and epoch in
// place. A batch that is refused leaves no trace.
func (l *Log) Append(b record.Batch, o AppendOptions) (Appended, error) {
	privileged := o.Origin == FromCoordinator
	if err := l.claimSpace(len(b), privileged); err != nil {
		return Appended{}, err
	}
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	a, err := l.admit(b, o)
	if err == nil && !a.Duplicate {
		b.SetBaseOffset(l.end)
		b.SetLeaderEpoch(o.LeaderEpoch)
		a.BaseOffset, a.NextOffset = b.BaseOffset(), b.NextOffset()
		_, err = l.write(b, privileged)
	}
	if err != nil || a.Duplicate {
		l.store.usedBytes.Add(-int64(len(b)))
	}
	if err != nil {
		return Appended{}, err
	}
	a.NeedsSync = l.needsSync()
	return a, nil
}

// admit judges a batch by its producer's state.
func (l *Log) admit(b record.Batch, o AppendOptions) (Appended, error) {
	a := Appended{LogAppendTime: record.NoTimestamp}
	if b.IsLogAppendTime() {
		a.LogAppendTime = b.MaxTimestamp()
	}
	if l.failure != nil || b.ProducerID() < 0 {
		return a, l.failure
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if b.IsControl() {
		marker, err := b.Marker()
		if err != nil {
			return a, err
		}
		const firstVersionThatBumps = 2
		return a, l.producers.CheckMarker(marker, o.TransactionVersion >= firstVersionThatBumps)
	}
	if first, found := l.producers.Duplicate(b); found && o.Origin == FromClient {
		// Kafka answers a retry with the first copy's timestamp, whatever the topic's timestamp type.
		return Appended{first.BaseOffset, first.LastOffset + 1, first.Timestamp, true, false}, nil
	}
	if err := l.checkEnded(b, o.LeaderEpoch); err != nil {
		return a, err
	}
	return a, l.producers.CheckData(b, producer.Guard(o.Guard), o.Origin == FromClient)
}

// AppendReplicated writes the batches of a Fetch response as they are, as a follower. They may leave gaps, but must not
// begin below the end of a log that has records. A last batch that is cut short is ignored.
func (l *Log) AppendReplicated(run []byte) error {
	run, err := checkRun(run)
	if err != nil || len(run) == 0 {
		return err
	}
	// The leader's log may start inside a batch. A follower that has restarted there must go back to take it whole.
	first, o := record.Batch(run), l.Offsets()
	if o.Start == o.End && first.BaseOffset() < o.End && first.NextOffset() > o.End {
		if err := l.Restart(first.BaseOffset()); err != nil {
			return err
		}
	}
	privileged := l.isInternal()
	if err := l.claimSpace(len(run), privileged); err != nil {
		return err
	}
	l.writeMu.Lock()
	err = l.failure
	if err == nil && first.BaseOffset() < l.end {
		err = fmt.Errorf("%w: the leader sent offset %d, and the log ends at %d",
			ErrOffsetOutOfRange, first.BaseOffset(), l.end)
	}
	for err == nil && len(run) > 0 {
		run, err = l.write(run, privileged)
	}
	l.store.usedBytes.Add(-int64(len(run)))
	end, needsSync := l.end, l.needsSync()
	l.writeMu.Unlock()
	if err == nil && needsSync {
		return l.Sync(end)
	}
	return err
}

// checkRun returns the whole batches of a run, if they are sound and in order.
func checkRun(run []byte) ([]byte, error) {
	var next record.Offset
	sizeBytes := 0
	for b, err := range record.Batches(run) {
		if err == nil {
			err = b.CheckCRC()
		}
		if err != nil {
			return nil, err
		}
		if b.BaseOffset() < next || b.NextOffset() <= b.BaseOffset() {
			return nil, fmt.Errorf("%w: offset %d follows %d", record.ErrCorrupt, b.BaseOffset(), next-1)
		}
		next, sizeBytes = b.NextOffset(), sizeBytes+len(b)
	}
	return run[:sizeBytes], nil
}

// write appends as many of the batches as belong in one segment, with one write, and returns the rest.
// The caller of It holds writeMu.
func (l *Log) write(run []byte, privileged bool) (rest []byte, err error) {
	rest, err = l.writeOnce(run)
	switch {
	case errors.Is(err, errTorn):
	case disk.IsFull(err):
		if l.folder.releaseReserve() && privileged {
			rest, err = l.writeOnce(run)
		}
	case errors.Is(err, fs.ErrNotExist):
		if err = l.dropLost(); err == nil {
			rest, err = l.writeOnce(run)
		}
	}
	if errors.Is(err, errTorn) {
		return run, l.fail(err)
	}
	return rest, storageError(err)
}

func (l *Log) writeOnce(run []byte) (rest []byte, err error) {
	c := l.Config()
	if err := l.makeRoom(run, c); err != nil {
		return run, err
	}
	s := l.active()
	n := l.fitting(s, run, c)
	if err := s.writeAt(run[:n], s.sizeBytes); err != nil {
		return run, err
	}
	l.touched = true

	l.mu.Lock()
	for unread := record.Batch(run[:n]); len(unread) > 0; unread = unread[unread.SizeBytes():] {
		l.applyBatch(s, unread[:unread.SizeBytes()], c.IndexIntervalBytes)
	}
	if s.maxTimestamp < 0 {
		s.modifiedMs = l.store.clock.Now().UnixMilli()
	}
	l.appendEnds.remember(place{s, s.next, s.sizeBytes})
	l.scheduleAfterAppend(c)
	epochsChanged := l.epochs.Changed
	l.mu.Unlock()

	// Recovery rebuilds all of these, so a failure here loses nothing. The next roll or sync tries again, and reports it.
	if epochsChanged {
		_ = l.saveEpochs()
	}
	if len(s.offsets.pending) >= maxPendingBytes {
		_ = l.saveIndexes(s)
	}
	_ = l.saveAborted(s)
	return run[n:], nil
}

// applyBatch brings the log's state up to date with a batch at the end of its last segment. The caller holds both
// locks.
func (l *Log) applyBatch(s *segment, b record.Batch, indexIntervalBytes int64) {
	s.add(b, indexIntervalBytes)
	l.end = b.NextOffset()
	l.sizeBytes += b.SizeBytes()
	l.epochs.Assign(b.LeaderEpoch(), b.BaseOffset())
	if transaction, aborted := l.producers.Apply(b); aborted {
		s.aborted = append(s.aborted, transaction)
	}
}
