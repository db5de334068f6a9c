package log

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

// A group of segments is replaced by one in these steps, with the folder synced between them:
//
//	1. Write and sync BASE.log.cleaned, and BASE.txnindex.cleaned if it has aborted transactions.
//	2. Rename the first to BASE.log.swap. A crash before this undoes the swap, and one after it finishes it.
//	3. Rename the old segments' files to .deleted.
//	4. Rename BASE.log.swap to BASE.log, and then the .txnindex. Write the other indexes, which can be rebuilt.

// rewrite compacts a group of segments into one.
func (p *pass) rewrite(ctx context.Context, group []segment) error {
	l, base := p.log, group[0].base
	cleaned := l.newSegment(base, l.store.files.Handle(l.file(base, logSuffix+cleanedSuffix)))
	cleaned.horizonKnown, cleaned.modifiedMs = true, group[len(group)-1].modifiedMs
	var out disk.File
	err := p.whileCurrent(group, func(int) (err error) {
		out, err = cleaned.file.Create()
		return err
	})
	if err != nil {
		return err
	}
	changed, err := p.copyGroup(ctx, group, cleaned, out)
	if err == nil && changed {
		err = out.Sync()
	}
	cleaned.file.Release()
	if err == nil && changed {
		if err = p.whileCurrent(group, func(at int) error { return l.swap(at, len(group), cleaned) }); err == nil {
			return nil
		}
	}
	if err == nil {
		l.setHorizon(&group[0], cleaned.horizon)
	}
	cleaned.file.Retire()
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	if l.failure == nil {
		l.warn("cannot remove the cleaner's files", l.undoSwap(base))
	}
	return err
}

// whileCurrent runs change under writeMu if the group is still part of the log, and passes it the group's index.
func (p *pass) whileCurrent(group []segment, change func(at int) error) error {
	l := p.log
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	at := l.segmentWithBase(group[0].base)
	if p.logChanged() || at < 0 || at+len(group) >= len(l.segments) ||
		!slices.EqualFunc(l.segments[at:at+len(group)], group, func(a *segment, b segment) bool { return a.file == b.file }) {
		return errLogChanged
	}
	return change(at)
}

// copyGroup writes what stays of a group to out, and reports whether that differs from what is there.
func (p *pass) copyGroup(ctx context.Context, group []segment, cleaned *segment, out disk.File) (bool, error) {
	var changed bool
	var err error
	var buffer []byte
	drain := func() error {
		_, err := out.WriteAt(buffer, cleaned.sizeBytes-int64(len(buffer)))
		buffer = buffer[:0]
		return err
	}
	groupEnd := group[len(group)-1].next
	for i := 0; i < len(group) && err == nil; i++ {
		p.readBytes += group[i].sizeBytes
		err = group[i].each(0, largeReadBytes, func(w *walker) error {
			if !w.whole() {
				return w.err
			}
			kept, err := p.filter(w.batch, cleaned, w.batch.NextOffset() == groupEnd)
			if err != nil {
				return err
			}
			changed = changed || kept == nil || &kept[0] != &w.batch[0]
			if kept != nil {
				cleaned.add(kept, p.before.config.IndexIntervalBytes)
				buffer = append(buffer, kept...)
				if len(buffer) >= largeReadBytes {
					err = drain()
				}
			}
			return errors.Join(err, p.countBytes(ctx, int64(len(w.batch)+len(kept))))
		})
	}
	p.keptBytes += cleaned.sizeBytes
	return changed || len(group) > 1, errors.Join(err, drain())
}

// swap puts a cleaned segment in place of count segments from an index on. The caller holds writeMu.
func (l *Log) swap(at, count int, cleaned *segment) error {
	if len(cleaned.aborted) > 0 {
		path := l.file(cleaned.base, txnIndexSuffix+cleanedSuffix)
		if err := disk.WriteFile(l.fs(), path, encodeAborted(cleaned.aborted)); err != nil {
			return err
		}
		if err := errors.Join(syncFile(l.fs(), path), l.fs().SyncDir(l.path)); err != nil {
			return err
		}
		cleaned.abortedSaved = len(cleaned.aborted)
	}
	if err := cleaned.file.Rename(l.file(cleaned.base, logSuffix+swapSuffix)); err != nil {
		return err
	}
	old := l.segments[at : at+count]
	if err := l.commitSwap(old, cleaned); err != nil {
		return l.fail(err) // The next start finishes the swap.
	}
	l.warn("cannot save indexes", l.sealIndexes(cleaned))
	l.store.usedBytes.Add(cleaned.sizeBytes)
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.sizeBytes
	l.setSegments(slices.Replace(slices.Clone(l.segments), at, at+count, cleaned))
	l.compactedBytes += max(before-l.sizeBytes, 0)
	l.flushSoon()
	return nil
}

func (l *Log) commitSwap(old []*segment, cleaned *segment) error {
	if err := l.syncFolder(); err != nil {
		return err
	}
	for i, s := range old {
		if err := l.retire(s); err != nil {
			return err
		}
		if i > 0 {
			l.warn("cannot remove a snapshot", l.removeFiles(s.base, snapshotSuffix))
		}
	}
	if err := errors.Join(l.removeFiles(cleaned.base, txnIndexSuffix), l.syncFolder()); err != nil {
		return err
	}
	if err := cleaned.file.Rename(l.file(cleaned.base, logSuffix)); err != nil {
		return err
	}
	return l.adoptTxnIndex(cleaned.base)
}

func (l *Log) adoptTxnIndex(base record.Offset) error {
	return disk.IgnoreMissing(l.fs().Rename(l.file(base, txnIndexSuffix+cleanedSuffix), l.file(base, txnIndexSuffix)))
}

// undoSwap removes the .txnindex first: alone, it would look like the last step of a swap to finish.
func (l *Log) undoSwap(base record.Offset) error {
	return l.removeFiles(base, txnIndexSuffix+cleanedSuffix, logSuffix+cleanedSuffix)
}

// finishInterrupted undoes or finishes the swaps that a crash cut short, and removes the .deleted files.
// It returns the listing as it is afterwards.
func (l *Log) finishInterrupted(files listing) (listing, error) {
	var err error
	changed := false
	step := func(suffix string, do func(record.Offset) error) {
		for _, base := range files.bases(suffix) {
			changed = true
			if err == nil {
				err = do(base)
			}
		}
	}
	step(logSuffix+cleanedSuffix, l.undoSwap)
	step(logSuffix+swapSuffix, func(base record.Offset) error { return l.finishSwap(base, files) })
	step(txnIndexSuffix+cleanedSuffix, l.adoptTxnIndex)
	for suffix := range files {
		if strings.HasSuffix(suffix, deletedSuffix) {
			step(suffix, func(base record.Offset) error { return l.removeFiles(base, suffix) })
		}
	}
	if !changed || err != nil {
		return files, err
	}
	if err := l.fs().SyncDir(l.path); err != nil {
		return nil, err
	}
	return l.list()
}

// finishSwap removes the segments that a .swap file replaces. It keeps their last batch, so it ends where they did.
func (l *Log) finishSwap(base record.Offset, files listing) error {
	s := l.newSegment(base, l.store.files.Handle(l.file(base, logSuffix+swapSuffix)))
	defer s.file.Retire()
	damage, err := l.scan(s, func(b record.Batch) { s.next = b.NextOffset() })
	if err = errors.Join(damage, err); err != nil {
		return err
	}
	for _, old := range slices.Concat([]record.Offset{base}, files.bases(logSuffix)) {
		if old == base || old > base && old < s.next {
			if err := l.removeFiles(old, indexSuffix, timeIndexSuffix, logSuffix, txnIndexSuffix); err != nil {
				return err
			}
		}
	}
	if err := l.fs().SyncDir(l.path); err != nil {
		return err
	}
	return s.file.Rename(l.file(base, logSuffix))
}
