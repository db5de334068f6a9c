//go:build unix

package storage

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestASegmentRollsWhenTheNextBatchWouldNotFit(t *testing.T) {
	p := newPartition(shared(t))
	for range 4 {
		p.append(sized(segmentBytes/4, 0, "k"))
	}
	for range 7 {
		p.append(sized(300_000, 0, "k"))
	}
	kit.Equal(t, "segments", p.segments(), "[0 4 7 10]")
	for base, size := range map[int64]int64{0: segmentBytes, 4: 900_000, 7: 900_000, 10: 300_000} {
		info, err := os.Stat(p.file(base, ".log"))
		kit.Must(t, err)
		kit.Equal(t, info.Name(), info.Size(), size)
	}
	kit.Equal(t, "records", len(p.ReadAll(1, p.topic)), 11)
}

func TestABatchLargerThanASegmentIsRefused(t *testing.T) {
	p := newPartition(shared(t), "max.message.bytes=5000000")
	kit.Code(t, "produce", p.Produce(1, p.topic, sized(segmentBytes+1, 0, "k")).ErrorCode, kerr.RecordListTooLarge)
	kit.Equal(t, "offset of a batch that just fits", p.append(sized(segmentBytes, 0, "k")), 0)
}

func TestAWriteAfterSegmentMsGoesToANewSegment(t *testing.T) {
	e := shared(t)
	short, long := newPartition(e, "segment.ms=1000"), newPartition(e, "segment.ms="+oneHour)
	short.write("a=1 b=2")
	long.write("a=1 b=2")
	time.Sleep(1100 * time.Millisecond)
	short.write("c=3")
	long.write("c=3")
	kit.Equal(t, "segments after segment.ms", short.segments(), "[0 2]")
	kit.Equal(t, "segments before segment.ms", long.segments(), "[0]")
	kit.Equal(t, "records", short.contents(), "0:a=1 1:b=2 2:c=3")
}

func TestANewSegmentBytesAppliesToTheSegmentBeingWritten(t *testing.T) {
	p := newPartition(shared(t), "segment.bytes=1073741824")
	write := func(batches int) {
		for range batches {
			p.append(sized(400_000, 0, "k"))
		}
	}
	write(4)
	p.set(fmt.Sprint("segment.bytes=", segmentBytes))
	write(3)
	kit.Equal(t, "segments after lowering it", p.segments(), "[0 4 6]")
	p.set("segment.bytes=1073741824")
	write(4)
	kit.Equal(t, "segments after raising it", p.segments(), "[0 4 6]")
}

func TestASegmentFileHoldsExactlyTheBytesThatFetchReturns(t *testing.T) {
	p := newPartition(shared(t))
	p.write("a=1 b=2", "c=3", "d")
	onDisk, err := os.ReadFile(p.file(0, ".log"))
	kit.Must(t, err)
	kit.Equal(t, "batches in the file", len(kit.Batches(onDisk)), 3)
	if fetched := p.Fetch(1, p.topic, 0).RecordBatches; !bytes.Equal(onDisk, fetched) {
		t.Errorf("the file holds\n%x\nand Fetch returns\n%x", onDisk, fetched)
	}
}

func TestRecordsAreServedAtOnceWhateverTheFlushSettings(t *testing.T) {
	e := shared(t)
	for _, config := range []string{"flush.messages=1", "flush.messages=10000", "flush.ms=0", "flush.ms=" + oneHour} {
		p := newPartition(e, config)
		p.write("a=1", "b=2 c=3")
		kit.Equal(t, config, p.contents(), "0:a=1 1:b=2 2:c=3")
	}
}
