//go:build unix

package storage

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestAnExpiredSegmentIsRenamedAtOnceAndRemovedAfterTheDelay(t *testing.T) {
	e := shared(t)
	slow := newPartition(e, "retention.ms="+oneHour, "file.delete.delay.ms="+oneHour)
	quick := newPartition(e, "retention.ms="+oneHour, "file.delete.delay.ms=200")
	for _, p := range []partition{slow, quick} {
		p.fill(ago(2*time.Hour), 0)
		await(t, "segments", p.segments, "[1]")
		await(t, "start", p.start, 1)
		kit.Code(t, "fetch", p.Fetch(1, p.topic, 0).ErrorCode, kerr.OffsetOutOfRange)
	}
	await(t, "files of the first segment", func() string { return fmt.Sprint(quick.files("00000000000000000000.*")) }, "[]")
	letRetentionRun(e)
	_, err := os.Stat(slow.file(0, ".log.deleted"))
	kit.Must(t, err)
}

func TestASlowConsumerHoldsNothingBackAndIsToldItsOffsetIsGone(t *testing.T) {
	p := newPartition(shared(t))
	p.writeAt(ago(2*time.Hour), "a=1 b=2 c=3")
	p.seal()
	group := p.Name()
	var position kadm.Offsets
	position.AddOffset(p.topic, 0, 1, -1)
	kit.Eventually(t, func() error { return p.Admin.CommitAllOffsets(p.Ctx, group, position) })

	p.set("retention.ms=" + oneHour)
	await(t, "start", p.start, 3)
	kit.Code(t, "fetch", p.Fetch(1, p.topic, 1).ErrorCode, kerr.OffsetOutOfRange)

	poll := func(reset kgo.Offset) kgo.Fetches {
		client := p.Client(kgo.ConsumerGroup(group), kgo.ConsumeTopics(p.topic), kgo.DisableAutoCommit(), kgo.ConsumeResetOffset(reset))
		defer client.Close()
		return client.PollFetches(p.Ctx)
	}
	if err := poll(kgo.NoResetOffset()).Err(); !errors.Is(err, kerr.OffsetOutOfRange) {
		t.Errorf("a consumer that may not reset got %v, want OFFSET_OUT_OF_RANGE", err)
	}
	fetched := poll(kgo.NewOffset().AtStart())
	kit.Must(t, fetched.Err())
	kit.Equal(t, "first offset after a reset", fetched.Records()[0].Offset, 3)
}

func TestAReadRacingWithDeletionGetsTrueRecordsOrOffsetOutOfRange(t *testing.T) {
	p := newPartition(shared(t), fmt.Sprint("retention.bytes=", segmentBytes))
	value := func(offset int64) []byte { return bytes.Repeat(fmt.Appendf(nil, "%08d", offset), 25_000) }
	var next, read, deletions, start int64
	for began := time.Now(); deletions < 10 || read == 0; next++ {
		if time.Since(began) > time.Minute {
			t.Fatalf("only %d deletions and %d records read in a minute", deletions, read)
		}
		kit.Equal(t, "offset", p.append(kit.Batch(kit.Record{Value: value(next)})), next)
		// The oldest record is the one most likely to go while it is being read.
		for range 3 {
			if now := p.start(); now < start {
				t.Fatalf("the start went back from %d to %d", start, now)
			} else if now > start {
				start, deletions = now, deletions+1
			}
			fetched := p.Fetch(1, p.topic, start)
			if fetched.ErrorCode == kerr.OffsetOutOfRange.Code {
				kit.Equal(t, "the start has moved on", p.start() > start, true)
				continue
			}
			records, _ := kit.Records(t, fetched, start, kgo.ReadUncommitted()) // It checks the code and the CRCs.
			for i, r := range records {
				if want := start + int64(i); r.Offset != want || !bytes.Equal(r.Value, value(want)) {
					t.Fatalf("got %.16q at offset %d, want offset %d", r.Value, r.Offset, want)
				}
				read++
			}
		}
	}
}
