package quorum

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hashicorp/raft"
)

var everyByte = flag.Bool("every-byte", false, "flip a bit in every byte of raft.db, and not only in a sample")

// countInFolder runs a sole voter on a folder for a number of changes, and takes a snapshot after each of the given.
func countInFolder(t *testing.T, dir string, changes int64, snapshotsAfter ...int64) (count int64) {
	t.Helper()
	v := newVoters(t, 1)
	storage, err := Folder{Dir: dir, Voters: v.ids}.Open()
	v.must(err)
	v.storage[1] = storage
	v.start(1)
	for range changes {
		count = v.count()
		if len(snapshotsAfter) > 0 && count == snapshotsAfter[0] {
			v.must(v.get(1).raft.Snapshot().Error())
			snapshotsAfter = snapshotsAfter[1:]
		}
	}
	v.stop(1)
	v.must(storage.Close())
	return count
}

func TestOnlyAVoterWithoutALogLooksForRecords(t *testing.T) {
	v, looks := newVoters(t, 1), 0
	folder := Folder{Dir: t.TempDir(), Voters: v.ids, Records: Records{Find: func() string { looks++; return "orders-0" }}}
	if _, err := folder.Open(); err == nil || !strings.Contains(err.Error(), "orders-0") {
		t.Errorf("a folder with records and no log got %v", err)
	}
	countInFolder(t, folder.Dir, 1)
	looks = 0
	storage, err := folder.Open()
	v.must(err)
	o := v.options(1)
	o.Storage, o.Records = storage, folder.Records
	q, err := Start(o)
	v.must(err)
	q.Close()
	v.must(storage.Close())
	if looks != 0 {
		t.Errorf("a start with a log looked for records %d times", looks)
	}
}

func TestTheOlderSnapshotStandsInForTheNewer(t *testing.T) {
	dir := t.TempDir()
	countInFolder(t, dir, 160, 10, 20, 150)
	snapshots, err := readSnapshots(filepath.Join(dir, "snapshots"))
	if err == nil {
		err = os.Truncate(filepath.Join(snapshots[0].path, "state.bin"), 5)
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := (Folder{Dir: dir, Voters: []int32{1, 2, 3}}).Open(); err == nil || !strings.Contains(err.Error(), "state.bin") {
		t.Errorf("one of several voters got %v", err)
	}
	if got := countInFolder(t, dir, 1); got != 161 {
		t.Errorf("counted to %d, want 161", got)
	}
}

func TestAFlippedBitInTheLogIsRefusedOrChangesNoEntry(t *testing.T) {
	dir := t.TempDir()
	countInFolder(t, dir, 40)
	path := filepath.Join(dir, LogFile)
	want, err := readLog(path)
	data, readErr := os.ReadFile(path)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	for at := range data {
		if inHeader := at%os.Getpagesize() < 48; !inHeader && at%101 != 0 && !*everyByte {
			continue
		}
		damaged := bytes.Clone(data)
		damaged[at] ^= 1 << (at % 7)
		path := filepath.Join(dir, "damaged.db")
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := readLog(path)
		if err == nil && len(got) != len(want) {
			t.Fatalf("byte %d: read %d of %d entries", at, len(got), len(want))
		}
		for i, entry := range got {
			if !bytes.Equal(checksum(entry), checksum(want[i])) {
				t.Fatalf("byte %d: entry %d has changed", at, entry.Index)
			}
		}
		_ = os.Remove(path) // A panic in bolt may have left it locked.
	}
}

func TestASnapshotInMemoryCountsOnlyOnceItIsWhole(t *testing.T) {
	store := MemoryStorage().snapshots
	_, transport := raft.NewInmemTransport("")
	for index, end := range []func(raft.SnapshotSink) error{raft.SnapshotSink.Close, raft.SnapshotSink.Cancel} {
		sink, err := store.Create(1, uint64(index+1), 1, raft.Configuration{}, 1, transport)
		if err != nil || end(sink) != nil {
			t.Fatal(err)
		}
	}
	if listed, err := store.List(); err != nil || len(listed) != 1 || listed[0].Index != 1 {
		t.Errorf("listed %v, %v; want the snapshot at 1", listed, err)
	}
}

func TestOnlyItsOwnerCanOpenTheFolder(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("folders have no modes")
	}
	dir := filepath.Join(t.TempDir(), "raft")
	storage, err := OpenStorage(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer storage.Close()
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("got %v, %v", info, err)
	}
}
