package log

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/minikafka/minikafka/protocol/record"
)

func (f *fixture) refuses(b record.Batch, o AppendOptions, want error) {
	f.t.Helper()
	end, used := f.Offsets().End, f.store.UsedBytes()
	_, err := f.offer(b, o)
	wantError(f.t, err, want)
	equal(f.t, "end", f.Offsets().End, end)
	equal(f.t, "bytes in use", f.store.UsedBytes(), used)
}

func TestSequencesAreCheckedAndRetriesFindTheirFirstCopy(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		for sequence := range int32(6) {
			f.add(sequenced(1, 0, 17+sequence, false, "a=1"))
		}
		retry := f.add(sequenced(1, 0, 18, false, "a=1"))
		equal(t, "retry", [2]any{retry.Duplicate, retry.BaseOffset}, [2]any{true, record.Offset(1)})
		f.refuses(sequenced(1, 0, 17, false, "a=1"), AppendOptions{}, ErrOutOfOrderSequence)
		f.refuses(sequenced(1, 0, 24, false, "a=1"), AppendOptions{}, ErrOutOfOrderSequence)
		f.refuses(sequenced(1, 1, 23, false, "a=1"), AppendOptions{}, ErrOutOfOrderSequence)
		f.add(sequenced(1, 1, 0, false, "a=1"))
		f.refuses(sequenced(1, 0, 23, false, "a=1"), AppendOptions{}, ErrProducerEpoch)

		f.add(sequenced(2, 0, math.MaxInt32, false, "a=1 b=1"))
		f.add(sequenced(2, 0, 1, false, "a=1"))
	})
}

func TestAProducerOutlivesItsRecordsAndRestartsButExpires(t *testing.T) {
	story(t, "", compacted, func(f *fixture) {
		b := sequenced(1, 0, 0, false, "a=1")
		f.add(b)
		f.write("a=2")
		_, err := f.Compact(context.Background())
		must(t, err)
		f.wantRecords("1:a=2")
		f.kill()
		must(t, f.removeFiles(2, snapshotSuffix)) // So the state must come from the emptied batch.
		f.reopen()
		equal(t, "retry", f.add(b).Duplicate, true)

		f.skip(24 * time.Hour)
		f.sleep(10 * time.Minute)
		equal(t, "producers", len(f.Producers()), 0)
	})
}

func TestTheLastStableOffsetWaitsForTheMarkerToBeReplicated(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		f.write("a=1")
		f.add(sequenced(1, 0, 0, true, "b=1"))
		f.refuses(sequenced(1, 0, 1, false, "c=1"), AppendOptions{}, ErrTransactionState)
		f.write("d=1")
		_, err := f.Append(record.Marker{ProducerID: 1}.Batch(1), AppendOptions{Origin: FromCoordinator})
		must(t, err)
		equal(t, "before", f.Offsets(), Offsets{Start: 0, LastStable: 1, HighWatermark: 3, End: 4})
		f.SetHighWatermark(4)
		f.wantRecords("0:a=1 2:d=1")
	})
}

func TestAMarkerBetweenVerificationAndAppendVoidsTheGuard(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		verify := func(sequence int32, wantNeeded bool) AppendOptions {
			guard, needed, err := f.BeginVerification(1, 0, sequence, false)
			must(t, err)
			equal(t, "the coordinator must be asked", needed, wantNeeded)
			return AppendOptions{Guard: guard}
		}
		late := verify(0, true)
		f.endTransaction(1, 0, false)
		f.refuses(sequenced(1, 0, 0, true, "a=1"), late, ErrTransactionState)

		_, err := f.offer(sequenced(1, 0, 0, true, "a=1"), verify(0, true))
		must(t, err)
		late = verify(1, false)
		f.endTransaction(1, 0, true)
		f.refuses(sequenced(1, 0, 1, true, "a=2"), late, ErrTransactionState)
	})
}

func TestALateMarkerDoesNotEndTheNextTransaction(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		o := AppendOptions{Origin: FromCoordinator, TransactionVersion: 2}
		marker := record.Marker{ProducerID: 1, ProducerEpoch: 1, CoordinatorEpoch: 5}
		f.add(sequenced(1, 0, 0, true, "a=1"))
		for range 2 { // A retry is harmless while no transaction is open.
			_, err := f.offer(marker.Batch(1), o)
			must(t, err)
		}
		f.add(sequenced(1, 1, 0, true, "a=2"))
		f.refuses(marker.Batch(1), o, ErrProducerEpoch)
		f.refuses(record.Marker{ProducerID: 1, ProducerEpoch: 2, CoordinatorEpoch: 4}.Batch(1), o, ErrCoordinatorFenced)
	})
}

func TestAMarkerGoesOnlyAfterItsDataAndThenItsHorizon(t *testing.T) {
	story(t, "log.cleaner.enable=false", compacted+"delete.retention.ms=1000", func(f *fixture) {
		markers := func(pairs string) (count int32) {
			f.write(pairs)
			_, err := f.Compact(context.Background())
			must(t, err)
			data, _ := f.bytesOf(0, 1<<20, ToEnd)
			for b, err := range record.Batches(data) {
				must(t, err)
				if b.IsControl() {
					count += b.Count()
				}
			}
			f.sleep(time.Second)
			return count
		}
		f.add(sequenced(1, 0, 0, true, "a=aborted"))
		f.endTransaction(1, 1, false)
		equal(t, "markers in the pass that drops the data", markers("b=1"), 1)
		equal(t, "markers in the pass that stamps them", markers("b=2"), 1)
		equal(t, "markers after the horizon", markers("b=3"), 0)
		equal(t, "transaction indexes", f.files(txnIndexSuffix), "[]")
		f.wantRecords("4:b=3")
	})
}
