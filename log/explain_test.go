package log

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/protocol/record"
)

const (
	hour      = "retention.ms=3600000 "
	compacted = "cleanup.policy=compact "
)

// wantReasons checks the reasons of every segment, given as "code code | code".
func (f *fixture) wantReasons(want string) []SegmentExplanation {
	f.t.Helper()
	f.sleep(0)
	segments := f.Explain(nil).Segments
	var got []string
	for _, s := range segments {
		var codes []string
		for _, c := range s.Causes {
			codes = append(codes, string(c.Reason))
		}
		slices.Sort(codes)
		got = append(got, strings.Join(codes, " "))
	}
	equal(f.t, "reasons", strings.Join(got, " | "), want)
	return segments
}

// comesTrue waits for a prediction. It must not have come true by notBefore.
func (f *fixture) comesTrue(s SegmentExplanation, action Action, notBefore time.Duration, before, after string) {
	f.t.Helper()
	equal(f.t, "what comes next", s.Next, action)
	f.sleep(notBefore)
	f.wantRecords(before)
	if late := time.Until(s.By); late < 0 || late > 6*time.Minute {
		f.t.Fatalf("the prediction is for %v after the earliest time", late)
	}
	f.sleep(time.Until(s.By))
	f.wantRecords(after)
}

// staysForEver checks that nothing is predicted, and that nothing happens.
func (f *fixture) staysForEver(s SegmentExplanation, records string) {
	f.t.Helper()
	equal(f.t, "what comes next", s.Next, "")
	f.skip(1000 * 24 * time.Hour)
	f.sleep(10 * time.Minute)
	f.wantRecords(records)
}

func TestWithinRetentionNamesTheSettingAsItWasSpelt(t *testing.T) {
	story(t, "log.retention.minutes=90", "", func(f *fixture) {
		f.write("a=1")
		s := f.wantReasons("within-retention")[0]
		equal(t, "setting", s.Causes[0].Setting.String(), "log.retention.minutes=90")
		f.comesTrue(s, Deleted, 90*time.Minute, "0:a=1", "")
	})
}

func TestRetentionUnlimited(t *testing.T) {
	story(t, "", "retention.ms=-1", func(f *fixture) {
		f.write("a=1")
		f.staysForEver(f.wantReasons("retention-unlimited")[0], "0:a=1")
	})
}

func TestBelowSizeLimit(t *testing.T) {
	story(t, "", "retention.ms=-1 retention.bytes=100", func(f *fixture) {
		f.closed(time.Now(), "a=1")
		f.write("b=1")
		f.staysForEver(f.wantReasons("below-size-limit | below-size-limit")[0], "0:a=1 1:b=1")
		f.closed(time.Now(), "c=1")
		f.sleep(0)
		f.wantRecords("1:b=1 2:c=1")
	})
}

func TestFutureTimestampAndTheSegmentBehindIt(t *testing.T) {
	story(t, "", hour, func(f *fixture) {
		f.closed(ago(-30*time.Minute), "a=1")
		f.add(plain(ago(2*time.Hour), "b=1"))
		segments := f.wantReasons("future-timestamp | behind-older-segment")
		equal(t, "when the second goes", segments[1].By, segments[0].By)
		f.comesTrue(segments[1], Deleted, 90*time.Minute, "0:a=1 1:b=1", "")
	})
}

func TestAboveHighWatermark(t *testing.T) {
	story(t, "", hour, func(f *fixture) {
		_, err := f.Append(plain(ago(2*time.Hour), "a=1"), AppendOptions{})
		must(t, err)
		f.staysForEver(f.wantReasons("above-high-watermark")[0], "")
		equal(t, "start", f.Offsets().Start, 0)
		f.SetHighWatermark(1)
		f.comesTrue(f.wantReasons("awaiting-check")[0], Deleted, 0, "0:a=1", "")
	})
}

func TestAwaitingCheckAndThenUnlink(t *testing.T) {
	story(t, "", hour, func(f *fixture) {
		f.add(plain(ago(2*time.Hour), "a=1"))
		f.comesTrue(f.wantReasons("awaiting-check")[0], Deleted, 29*time.Second, "0:a=1", "")
		f.wantLine("the space returns in 1m, after file.delete.delay.ms=60000")

		s := f.wantReasons("awaiting-unlink | active-segment")[0]
		equal(t, "what comes next", s.Next, Unlinked)
		f.sleep(time.Until(s.By) - time.Millisecond)
		equal(t, "files before", f.files(".log.deleted"), "[0]")
		f.sleep(time.Millisecond)
		equal(t, "files after", f.files(".log.deleted"), "[]")
		equal(t, "bytes in use", f.store.UsedBytes(), 0)
	})
}

func TestCompactOnlyAndActiveSegment(t *testing.T) {
	story(t, "", compacted+"retention.ms=1", func(f *fixture) {
		f.write("a=1 a=2")
		f.staysForEver(f.wantReasons("active-segment compact-only")[0], "0:a=1 1:a=2")
		f.closeSegment()
		f.sleep(time.Minute)
		f.staysForEver(f.wantReasons("compact-only | active-segment")[0], "1:a=2")
	})
}

func TestMinCompactionLag(t *testing.T) {
	story(t, "", compacted+"min.compaction.lag.ms=3600000", func(f *fixture) {
		f.closed(time.Now(), "a=1 a=2")
		s := f.wantReasons("compact-only min-compaction-lag | active-segment")[0]
		f.comesTrue(s, Compacted, time.Hour-time.Second, "0:a=1 1:a=2", "1:a=2")
	})
}

func TestDirtyRatioUntilTheMaximumLag(t *testing.T) {
	story(t, "", compacted+"max.compaction.lag.ms=3600000", func(f *fixture) {
		f.closed(time.Now(), "a=1 b=1 c=1")
		f.sleep(0)
		f.closed(time.Now(), "a=2")
		s := f.wantReasons("compact-only | compact-only dirty-ratio | active-segment")[1]
		f.comesTrue(s, Compacted, time.Hour, "0:a=1 1:b=1 2:c=1 3:a=2", "1:b=1 2:c=1 3:a=2")
	})
}

func TestAwaitingTheCleaner(t *testing.T) {
	story(t, "log.cleaner.backoff.ms=60000", compacted, func(f *fixture) {
		f.closed(time.Now(), "a=1 a=2")
		s := f.wantReasons("awaiting-check compact-only | active-segment")[0]
		f.comesTrue(s, Compacted, 59*time.Second, "0:a=1 1:a=2", "1:a=2")
	})
}

func TestOpenTransaction(t *testing.T) {
	story(t, "", compacted, func(f *fixture) {
		f.add(sequenced(1, 0, 0, true, "a=1"))
		f.closed(time.Now(), "a=2")
		f.staysForEver(f.wantReasons("compact-only open-transaction | active-segment")[0], "")
		equal(t, "uncommitted", fmt.Sprint(f.consume(0, 1<<20, ToHighWatermark)), "[0:a=1 1:a=2]")
		f.endTransaction(1, 0, true)
		f.sleep(defaultCleanerBackoff)
		f.wantRecords("1:a=2")
	})
}

func TestTombstoneRetentionEndsOnAQuietTopicEvenAfterARestart(t *testing.T) {
	story(t, "", compacted+"delete.retention.ms=3600000", func(f *fixture) {
		f.closed(time.Now(), "a=1 b=1 a")
		f.sleep(0)
		f.stop()
		f.reopen()
		s := f.wantReasons("compact-only tombstone-retention | active-segment")[0]
		f.comesTrue(s, Compacted, time.Hour-time.Second, "1:b=1 2:a", "1:b=1")
	})
}

func TestCleanerDisabled(t *testing.T) {
	story(t, "log.cleaner.enable=false", compacted, func(f *fixture) {
		f.closed(time.Now(), "a=1 a=2")
		f.staysForEver(f.wantReasons("cleaner-disabled compact-only | active-segment cleaner-disabled")[0], "0:a=1 1:a=2")
	})
}

func TestExplainingOtherSettingsChangesNothingAndComesTrue(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		f.closed(ago(2*time.Hour), "a=1 b=1")
		f.write("c=1")
		x := f.Explain(f.layers.Topic(settings(hour)))
		equal(t, "start", x.StartAfter, record.Offset(2))
		f.sleep(10 * time.Minute)
		f.wantRecords("0:a=1 1:b=1 2:c=1")
		f.set(hour)
		f.sleep(0)
		f.wantRecords("2:c=1")
		equal(t, "freed", x.FreedBytes, f.Stats().DeletedBytes)
	})
}

func TestAHoldKeepsWhatRetentionWouldDelete(t *testing.T) {
	story(t, "", hour+"minikafka.hold=true", func(f *fixture) {
		f.closed(ago(2*time.Hour), "a=1")
		f.closed(time.Now(), "b=2")
		f.closed(ago(2*time.Hour), "c=3")
		segments := f.wantReasons("on-hold | on-hold within-retention | behind-older-segment on-hold | active-segment")
		equal(t, "bytes that are due", f.Explain(nil).FreedBytes, 0)
		f.staysForEver(segments[0], "0:a=1 1:b=2 2:c=3")
		_, deletable := f.oldestDeletable()
		equal(t, "goes on a full disk", deletable, false)
		f.set("minikafka.hold=false")
		f.sleep(0)
		f.wantRecords("")
	})
}

func TestAHoldKeepsWhatCompactionWouldRemove(t *testing.T) {
	story(t, "", compacted+"minikafka.hold=true", func(f *fixture) {
		f.closed(time.Now(), "a=1 a=2")
		f.staysForEver(f.wantReasons("compact-only on-hold | active-segment")[0], "0:a=1 1:a=2")
		f.set("minikafka.hold=false")
		f.sleep(0)
		f.wantRecords("1:a=2")
	})
}
