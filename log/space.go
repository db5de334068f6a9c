package log

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minikafka/minikafka/internal/disk"
)

const (
	// The reserve is a file that holds space for offset commits, metadata and checkpoints. It exists only on a volume
	// with less than lowBytes free, and is removed when a write finds the volume full.
	reserveFile  = "minikafka-reserve"
	reserveBytes = 4 << 20
	lowBytes     = 1 << 30
	// marginBytes stays free beside the reserve, for indexes and the filesystem's own needs.
	marginBytes = 512 << 10
	// maxCreditBytes is the most that is written between two measurements of the volume.
	maxCreditBytes = 64 << 20

	// OverheadBytes is the most that a small segment takes beyond its records: a block for each of its files and its
	// folder.
	OverheadBytes = 8 * 4096

	fullWarningInterval = 30 * time.Second
)

// volume keeps clients from filling the filesystem under a folder to its last byte.
type volume struct {
	creditBytes atomic.Int64 // What may be written before the next measurement.
	volumeMu    sync.Mutex
}

// hasRoom reports whether a client may write sizeBytes.
func (d *folder) hasRoom(sizeBytes int64) bool {
	if d.creditBytes.Add(-sizeBytes) >= 0 {
		return true
	}
	d.volumeMu.Lock()
	defer d.volumeMu.Unlock()
	spare := d.spareBytes() - sizeBytes
	d.creditBytes.Store(min(max(spare/2, 0), maxCreditBytes))
	return spare >= 0
}

// claimRoom is hasRoom with the reason for a refusal.
func (d *folder) claimRoom(sizeBytes int64) error {
	if d.hasRoom(sizeBytes) {
		return nil
	}
	return d.errFull()
}

func (d *folder) errFull() error {
	return fmt.Errorf("%w: the volume of %s has only its reserve left; delete a topic, lower a retention or free space",
		ErrFull, d.path)
}

// CheckRoom says whether each of the store's volumes could take volumeBytes more from clients, and whether its logs
// could grow by growthBytes. Either is negative if more is to be deleted than written.
func (s *Store) CheckRoom(volumeBytes, growthBytes int64) error {
	c := s.config.Load()
	if c.Log.DiskMaxBytes > 0 && s.UsedBytes()+growthBytes > c.Log.DiskMaxBytes && !c.Log.DeleteOldest {
		return fmt.Errorf("%w, %s; raise the limit", errAtCap, cite(c.Setting("minikafka.disk.max.bytes")))
	}
	for _, d := range s.folders.all {
		d.volumeMu.Lock()
		fits := d.spareBytes() >= volumeBytes
		d.volumeMu.Unlock()
		if !fits {
			return d.errFull()
		}
	}
	return nil
}

// spareBytes measures what clients may still write, after it has set the reserve aside if that is called for.
// The caller holds volumeMu.
func (d *folder) spareBytes() int64 {
	space, err := d.fs.Space(d.path)
	if err != nil || space.TotalBytes == 0 || space.FreeBytes >= lowBytes {
		return lowBytes // A volume that cannot be measured will say so itself when it is full.
	}
	path := filepath.Join(d.path, reserveFile)
	if info, err := d.fs.Stat(path); err == nil && info.SizeBytes == reserveBytes {
		return space.FreeBytes - marginBytes
	}
	spare := space.FreeBytes - marginBytes - reserveBytes
	if spare > 0 && disk.WriteFile(d.fs, path, make([]byte, reserveBytes)) != nil {
		_ = d.fs.Remove(path) // Half a reserve is of more use as free space.
		return 0
	}
	return spare
}

// releaseReserve frees the reserve, and reports whether there was one. Clients wait until it can be set aside again.
func (d *folder) releaseReserve() bool {
	d.volumeMu.Lock()
	defer d.volumeMu.Unlock()
	d.creditBytes.Store(0)
	return d.fs.Remove(filepath.Join(d.path, reserveFile)) == nil
}

// ReleaseReserve frees the space that is set aside for a full disk, and reports whether there was any.
// A write of metadata that found the disk full is then worth another try.
func (f *Folders) ReleaseReserve() bool {
	released := false
	for _, d := range f.all {
		released = d.releaseReserve() || released
	}
	return released
}

// Space measures the volume of one of the folders.
func (f *Folders) Space(dir string) (disk.Space, error) { return f.fs.Space(dir) }

// watchSpace sets the reserve aside in good time when something else is filling a volume.
func (s *Store) watchSpace() {
	for _, d := range s.folders.all {
		d.volumeMu.Lock()
		if d.spareBytes() < d.creditBytes.Load() {
			d.creditBytes.Store(0)
		}
		d.volumeMu.Unlock()
	}
}

// UsedBytes is what counts against minikafka.disk.max.bytes: all segments, with those that await their unlink.
func (s *Store) UsedBytes() int64 { return s.usedBytes.Load() }

// isInternal reports whether the log is a coordinator's.
func (l *Log) isInternal() bool {
	return l.id.Topic == "__consumer_offsets" || l.id.Topic == "__transaction_state" || l.id.Topic == "__share_group_state"
}

// claimSpace counts sizeBytes as used, if the cap and the volume have room or room can be made. The coordinators are
// never refused, so that consumers can commit and transactions end on a full disk.
// The caller must not hold a log's lock.
func (l *Log) claimSpace(sizeBytes int, privileged bool) error {
	s, n := l.store, int64(sizeBytes)
	if privileged {
		s.usedBytes.Add(n)
		return nil
	}
	if l.tryClaim(n) == nil {
		return nil
	}
	s.reclaimMu.Lock()
	defer s.reclaimMu.Unlock()
	for {
		s.Reclaim()
		err := l.tryClaim(n)
		if err == nil {
			return nil
		}
		c := s.config.Load().Log
		hopeless := c.DiskMaxBytes > 0 && n > c.DiskMaxBytes
		if hopeless || !c.DeleteOldest || !s.deleteOldest(l.home(), err) {
			if time.Since(s.warnedFull) > fullWarningInterval {
				s.warnedFull = time.Now()
				s.logger.Warn("refusing writes until there is space; reads, commits and deletions still work", "reason", err)
			}
			return err
		}
	}
}

// Reclaim frees at once the space of all that has been deleted. The caller must not hold a log's lock.
func (s *Store) Reclaim() {
	for _, l := range s.Logs() {
		l.warn("cannot make room", l.deleteBelowStart())
	}
	s.emptyTrash()
	s.unlinkDue(true) // Their delay is a courtesy to readers, who do not need it here.
}

// deleteBelowStart deletes the segments that hold only deleted records. Retention would keep the active one until it
// rolls, which takes a write, and so never happens on a full disk.
func (l *Log) deleteBelowStart() error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	if l.failure != nil || l.Config() == nil {
		return nil
	}
	start := l.Offsets().Start
	var reasons []string
	for _, s := range l.segments {
		if s.next > start || s.sizeBytes == 0 {
			break
		}
		reasons = append(reasons, fmt.Sprintf("all of it is below the log start offset, %d, and the disk is full", start))
	}
	_, err := l.deleteOldest(reasons)
	return err
}

var errAtCap = fmt.Errorf("%w: the node's logs have reached their limit", ErrFull)

func (l *Log) tryClaim(sizeBytes int64) (err error) {
	s := l.store
	c := s.config.Load()
	switch used := s.usedBytes.Add(sizeBytes); {
	case c.Log.DiskMaxBytes > 0 && used > c.Log.DiskMaxBytes:
		err = fmt.Errorf("%w, %s; delete a topic, lower a retention or raise the limit",
			errAtCap, cite(c.Setting("minikafka.disk.max.bytes")))
	default:
		err = l.home().claimRoom(sizeBytes)
	}
	if err == nil {
		return nil
	}
	s.usedBytes.Add(-sizeBytes)
	return err
}

// deleteOldest deletes the segment with the oldest records among those that would relieve the shortage,
// and reports whether there was one.
func (s *Store) deleteOldest(needy *folder, shortage error) bool {
	var victim *Log
	var oldest int64
	for _, l := range s.Logs() {
		newest, ok := l.oldestDeletable()
		if ok && (errors.Is(shortage, errAtCap) || l.home() == needy) && (victim == nil || newest < oldest) {
			victim, oldest = l, newest
		}
	}
	if victim == nil {
		return false
	}
	victim.writeMu.Lock()
	defer victim.writeMu.Unlock()
	if _, still := victim.oldestDeletable(); !still {
		return true
	}
	reason := "it is the oldest, and the disk is full under " + cite(s.config.Load().Setting("minikafka.disk.full.policy"))
	_, err := victim.deleteOldest([]string{reason})
	victim.warn("cannot make room", err)
	return err == nil
}

// oldestDeletable reports whether the log's first segment may be deleted to make room, and its newest timestamp.
func (l *Log) oldestDeletable() (int64, bool) {
	c := l.Config()
	l.mu.Lock()
	defer l.mu.Unlock()
	if c == nil || !c.Delete || c.Held || l.failure != nil || l.sizeBytes == 0 || l.segments[0].next > l.highWatermark {
		return 0, false
	}
	return l.segments[0].newest(), true
}
