package log

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/protocol/record"
)

var segmentFiles = []string{logSuffix, indexSuffix, timeIndexSuffix, txnIndexSuffix, snapshotSuffix}

func TestATransactionWhoseOutcomeIsLostDoesNotReadAsCommitted(t *testing.T) {
	for _, c := range []struct {
		name   string
		commit bool
		want   string
	}{
		{"aborted", false, "0:a=1 2:spanning=1 6:b=1"},
		{"committed, as the sum of the aborts shows", true, "0:a=1 1:ended=1 2:spanning=1 6:b=1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			story(t, "", "", func(f *fixture) {
				f.write("a=1")
				f.add(sequenced(7, 0, 0, true, "ended=1"))
				f.add(sequenced(8, 0, 0, true, "spanning=1"))
				f.closeSegment()
				f.endTransaction(7, 0, c.commit)
				f.write("lost=1")
				f.closeSegment()
				f.endTransaction(8, 0, true)
				f.add(sequenced(7, 0, 1, true, "b=1"))
				f.endTransaction(7, 0, true)
				for range 2 { // The hole is still there at the second start.
					f.stop()
					must(t, f.removeFiles(3, segmentFiles...))
					f.reopen()
					f.wantRecords(c.want)
				}
			})
		})
	}
}

func TestNoLossOfFilesLetsAnAbortedRecordBeRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, "", "")
		f.manual = true
		f.open()
		defer f.kill()
		var sequences [2]int32
		write := func(id int, outcome string) {
			f.add(sequenced(int64(id), 0, sequences[id], true, outcome+"=1"))
			sequences[id]++
		}
		outcomes := [2]string{}
		for range 20 {
			id := rapid.IntRange(0, 1).Draw(t, "producer")
			switch step := rapid.SampledFrom([]string{"write", "end", "roll"}).Draw(t, "step"); {
			case step == "roll":
				f.closeSegment()
			case outcomes[id] == "":
				outcomes[id] = rapid.SampledFrom([]string{"aborted", "committed"}).Draw(t, "outcome")
				write(id, outcomes[id])
			case step == "write":
				write(id, outcomes[id])
			default:
				f.endTransaction(int64(id), 0, outcomes[id] == "committed")
				outcomes[id] = ""
			}
		}
		for id, outcome := range outcomes {
			f.endTransaction(int64(id), 0, outcome == "committed")
		}
		f.stop()

		files, err := f.list()
		must(t, err)
		for _, base := range files.bases(logSuffix) {
			for _, suffix := range segmentFiles {
				switch harm := rapid.IntRange(0, 5).Draw(t, fmt.Sprint(base, suffix)); {
				case harm == 0:
					must(t, f.removeFiles(base, suffix))
				case harm == 1 && files.has(base, suffix):
					f.edit(f.file(base, suffix), func(b []byte) []byte { return b[:len(b)/2] })
				}
			}
		}
		f.reopen()
		for id := range outcomes { // Whatever was left open would be committed by this.
			f.endTransaction(int64(id), 0, true)
		}
		if got := strings.Join(f.consume(f.Offsets().Start, 1<<20, ToLastStable), " "); strings.Contains(got, "aborted") {
			t.Fatalf("read %s\n%s", got, &f.lines)
		}
	})
}

func TestANewProducerEpochCannotTakeOverAnInheritedTransaction(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		f.add(sequenced(7, 0, 0, true, "old=1"))
		equal(t, "inherited by its own leader", len(f.Inherited(0)), 0)
		equal(t, "inherited by the next", f.Inherited(1)[0].TransactionStart, record.Offset(0))
		_, err := f.offer(sequenced(7, 1, 0, true, "new=1"), AppendOptions{LeaderEpoch: 1})
		wantError(t, err, ErrUnended)
		_, err = f.offer(sequenced(7, 0, 1, true, "old=2"), AppendOptions{LeaderEpoch: 1})
		must(t, err)
	})
}
