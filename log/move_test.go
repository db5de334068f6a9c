package log

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/testkit/fake"
)

// twoFolders is a story whose log begins in /data, with an aborted transaction and a start inside a segment.
func twoFolders(t *testing.T, test func(f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "", "")
		f.moreDirs = []string{"/more"}
		f.open()
		defer f.kill()
		f.closed(time.Now(), "a=1 b=2")
		f.add(sequenced(1, 0, 0, true, "c=3"))
		f.endTransaction(1, 0, false)
		f.write("d=4")
		must(t, f.AdvanceStart(1))
		f.stop()
		f.reopen()
		test(f)
	})
}

const movedRecords = "1:b=2 4:d=4"

func TestAMovedLogServesOnAndLeavesNothingBehind(t *testing.T) {
	twoFolders(t, func(f *fixture) {
		f.fs.ActLikeWindows()
		found, err := f.Read(1, 1<<20, true, ToEnd)
		must(t, err)
		must(t, f.store.Move(f.Log, "/more/"))
		f.sleep(100 * time.Millisecond)
		_, err = found.AppendTo(nil)
		must(t, err)
		found.Release()
		f.sleep(time.Second)
		equal(t, "folder", f.Dir(), "/more")
		f.write("e=5")
		f.wantRecords(movedRecords + " 5:e=5")
		entries, err := f.fs.ReadDir("/data")
		must(t, err)
		for _, e := range entries {
			equal(t, e.Name+" is a folder", e.IsDir, false)
		}
		f.kill()
		f.reopen()
		f.wantRecords(movedRecords + " 5:e=5")
		equal(t, "data missing", f.store.DataMissing(), false)
	})
}

func TestACrashAtAnyStepOfAMoveLosesNothing(t *testing.T) {
	for _, crash := range []func(*fake.Disk){(*fake.Disk).Crash, (*fake.Disk).LosePower} {
		for step, finished := 1, false; !finished; step++ {
			twoFolders(t, func(f *fixture) {
				before := f.fs.Changes()
				f.fs.StopAt(step)
				must(t, f.store.Move(f.Log, "/more"))
				f.sleep(0)
				finished = f.fs.Changes()-before < step
				f.kill()
				crash(f.fs)
				f.reopen()
				f.wantRecords(movedRecords)
				if f.store.DataMissing() || finished && f.Dir() != "/more" {
					t.Fatalf("after a crash at step %d, the log is in %s:\n%s", step, f.Dir(), &f.lines)
				}
			})
		}
	}
}

func TestAMoveToAFullDiskLeavesTheLogWhereItIs(t *testing.T) {
	twoFolders(t, func(f *fixture) {
		f.fs.SetCapacity(1 << 20)
		must(t, f.store.Move(f.Log, "/more"))
		f.sleep(0)
		f.wantLine("stays where it is")
		dir, _ := f.Moving()
		equal(t, "folder and target", f.Dir()+dir, "/data")
		f.wantRecords(movedRecords)
	})
}

func TestAFolderThatIsGoneGoesOfflineAndTheOtherGoesOn(t *testing.T) {
	twoFolders(t, func(f *fixture) {
		f.write("e=5")
		must(t, f.fs.Rename("/data", "/away"))
		f.sleep(sweepInterval)
		wantError(t, f.Offline(), ErrStorage)
		wantError(t, f.store.Move(f.Log, "/more"), ErrStorage)
		equal(t, "announced", len(f.store.Trouble()), 1)
		for partition := range int32(3) {
			l, err := f.store.Log(ID{Topic: "new", Partition: partition}, f.Config())
			must(t, err)
			equal(t, "the folder of a new log", l.Dir(), "/more")
		}
		must(t, f.store.Checkpoint())
	})
}

func TestFoldersRememberOnlyTheRunsThatAllOfThemSaw(t *testing.T) {
	twoFolders(t, func(f *fixture) {
		begin := func(run string) string { return strings.Join(f.folders.BeginRun(run), " ") }
		equal(t, "new folders", begin("one"), "")
		older, err := disk.ReadFile(f.fs, "/more/"+runsFile)
		must(t, err)
		equal(t, "after one run", begin("two"), "one")
		must(t, disk.WriteFile(f.fs, "/more/"+runsFile, older))
		equal(t, "with an older copy of one folder", begin("three"), "one")
		must(t, f.fs.Remove("/more/"+runsFile))
		equal(t, "with a folder added", begin("four"), "one three")
	})
}

func TestAMoveKeepsToItsRateUntilThatIsLifted(t *testing.T) {
	twoFolders(t, func(f *fixture) {
		setRate := func(bytesPerSecond int64) {
			settings := *f.store.config.Load()
			settings.Quotas.FolderMoveRate = bytesPerSecond
			f.store.SetConfig(&settings)
		}
		setRate(1)
		must(t, f.store.Move(f.Log, "/more"))
		f.sleep(time.Minute)
		f.write("e=5")
		equal(t, "folder while throttled", f.Dir(), "/data")
		setRate(1 << 20)
		f.sleep(time.Second)
		equal(t, "folder", f.Dir(), "/more")
		f.wantRecords(movedRecords + " 5:e=5")
	})
}
