package log

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sort"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

const (
	offsetEntryBytes = 8  // An offset less the segment's base, and the position of the batch that ends with it.
	timeEntryBytes   = 12 // The newest timestamp so far, and the offset, less the base, of the batch that has it.
	txnEntryBytes    = 34 // A version, then producer id, first offset, marker offset and last stable offset.
	valueBytes       = 4

	// maxPendingBytes is how much of an index waits in memory before it is written.
	maxPendingBytes = 4 << 10
)

// errBadIndex means that an index disagrees with its segment, and must be rebuilt.
var errBadIndex = errors.New("an index is missing or damaged")

// index is a sparse, sorted list of (key, value) entries. The older ones are in its file and the newest in memory,
// so that an append costs one write and a segment's memory does not grow with its size.
// An entry is only a hint: whoever follows one checks it against the batch that it names.
type index struct {
	entryBytes int64
	savedBytes int64
	pending    []byte // Only ever appended to or replaced, so a copy of the index may read it without a lock.
}

type indexEntry struct{ key, value int64 }

func (x *index) sizeBytes() int64 { return x.savedBytes + int64(len(x.pending)) }

func (x *index) add(key, value int64) {
	if x.entryBytes == timeEntryBytes {
		x.pending = binary.BigEndian.AppendUint64(x.pending, uint64(key))
	} else {
		x.pending = binary.BigEndian.AppendUint32(x.pending, uint32(key))
	}
	x.pending = binary.BigEndian.AppendUint32(x.pending, uint32(value))
}

func (x *index) decode(b []byte) indexEntry {
	value := int64(binary.BigEndian.Uint32(b[x.entryBytes-valueBytes:]))
	if x.entryBytes == timeEntryBytes {
		return indexEntry{int64(binary.BigEndian.Uint64(b)), value}
	}
	return indexEntry{int64(binary.BigEndian.Uint32(b)), value}
}

// floor finds the last entry that is early enough.
func (x *index) floor(fsys disk.FS, path func() string, early func(indexEntry) bool) (indexEntry, bool, error) {
	pending := func(i int) indexEntry { return x.decode(x.pending[int64(i)*x.entryBytes:]) }
	if n := sort.Search(len(x.pending)/int(x.entryBytes), func(i int) bool { return !early(pending(i)) }); n > 0 {
		return pending(n - 1), true, nil
	}
	if x.savedBytes == 0 {
		return indexEntry{}, false, nil
	}
	f, err := fsys.Open(path())
	if err != nil {
		return indexEntry{}, false, indexError(err)
	}
	defer f.Close()
	var last indexEntry
	n := sort.Search(int(x.savedBytes/x.entryBytes), func(i int) bool {
		e, readErr := x.read(f, int64(i)*x.entryBytes)
		if readErr != nil || !early(e) {
			err = errors.Join(err, readErr)
			return true
		}
		last = e
		return false
	})
	return last, n > 0, err
}

func (x *index) read(f disk.File, position int64) (indexEntry, error) {
	var buffer [timeEntryBytes]byte
	if _, err := f.ReadAt(buffer[:x.entryBytes], position); err != nil {
		return indexEntry{}, fmt.Errorf("%w: %w", errBadIndex, err)
	}
	return x.decode(buffer[:]), nil
}

// load measures the index's file and returns its last entry.
func (x *index) load(fsys disk.FS, path string) (indexEntry, bool, error) {
	f, err := fsys.Open(path)
	if err != nil {
		return indexEntry{}, false, indexError(err)
	}
	defer f.Close()
	info, err := f.Stat()
	x.savedBytes = info.SizeBytes
	if err != nil || x.savedBytes == 0 {
		return indexEntry{}, false, err
	}
	if x.savedBytes%x.entryBytes != 0 {
		return indexEntry{}, false, errBadIndex
	}
	last, err := x.read(f, x.savedBytes-x.entryBytes)
	return last, true, err
}

func indexError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errBadIndex
	}
	return err
}

// extend writes data into a file at a position. At position 0 it starts the file afresh.
func extend(fsys disk.FS, path string, data []byte, position int64) error {
	if position == 0 {
		return disk.WriteFile(fsys, path, data)
	}
	f, err := fsys.Open(path)
	if err != nil {
		return disk.IgnoreMissing(err) // The first lookup that misses it rebuilds it.
	}
	_, err = f.WriteAt(data, position)
	return errors.Join(err, f.Close())
}

// saveIndexes writes the entries that are only in memory. The caller holds writeMu.
func (l *Log) saveIndexes(s *segment) error {
	for suffix, x := range map[string]*index{indexSuffix: &s.offsets, timeIndexSuffix: &s.times} {
		if len(x.pending) == 0 && x.savedBytes > 0 {
			continue
		}
		path := l.file(s.base, suffix)
		if err := extend(l.fs(), path, x.pending, x.savedBytes); err != nil {
			return err
		}
		l.unsynced.add(path)
		l.mu.Lock()
		x.savedBytes, x.pending = x.sizeBytes(), nil
		l.mu.Unlock()
	}
	return l.saveAborted(s)
}

// sealIndexes completes a segment's index files, so that a later start need not read the segment. The caller holds
// writeMu.
func (l *Log) sealIndexes(s *segment) error {
	l.mu.Lock()
	s.indexTime()
	l.mu.Unlock()
	return l.saveIndexes(s)
}

func (l *Log) saveAborted(s *segment) error {
	if s.abortedSaved == len(s.aborted) {
		return nil
	}
	path := l.file(s.base, txnIndexSuffix)
	entries := encodeAborted(s.aborted[s.abortedSaved:])
	if err := extend(l.fs(), path, entries, int64(s.abortedSaved)*txnEntryBytes); err != nil {
		return err
	}
	l.unsynced.add(path)
	l.mu.Lock()
	s.abortedSaved = len(s.aborted)
	l.mu.Unlock()
	return nil
}

func encodeAborted(aborted []producer.Ended) []byte {
	var out []byte
	for _, t := range aborted {
		out = append(out, 0, 0)
		for _, field := range []record.Offset{record.Offset(t.ProducerID), t.FirstOffset, t.MarkerOffset, t.StableAfter} {
			out = binary.BigEndian.AppendUint64(out, uint64(field))
		}
	}
	return out
}

// decodeAborted reads the .txnindex of the segment with that base.
func decodeAborted(data []byte, base record.Offset) ([]producer.Ended, error) {
	if len(data)%txnEntryBytes != 0 {
		return nil, errBadIndex
	}
	var aborted []producer.Ended
	for entry := range slices.Chunk(data, txnEntryBytes) {
		field := func(i int) record.Offset { return record.Offset(binary.BigEndian.Uint64(entry[2+8*i:])) }
		t := producer.Ended{ProducerID: int64(field(0)), FirstOffset: field(1), MarkerOffset: field(2), StableAfter: field(3)}
		if binary.BigEndian.Uint16(entry) != 0 || t.MarkerOffset < base || t.FirstOffset >= t.MarkerOffset {
			return nil, errBadIndex
		}
		aborted, base = append(aborted, t), t.MarkerOffset+1
	}
	return aborted, nil
}
