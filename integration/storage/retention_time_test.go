//go:build unix

package storage

import (
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/integration/kit"
)

// The files are seconds old, so only the records' timestamps can make them expire.
func TestASegmentExpiresWholeWhenItsNewestRecordDoes(t *testing.T) {
	p := newPartition(shared(t), "retention.ms=-1")
	old := ago(2 * time.Hour)
	p.fill(old, old)
	p.writeAt(old, "a=1")
	p.writeAt(ago(30*time.Minute), "b=2")
	p.writeAt(old, "c=3")
	p.seal()

	p.set("retention.ms=" + oneHour)
	await(t, "start", p.start, 2)
	letRetentionRun(p.Env)
	kit.Equal(t, "segments", p.segments(), "[2 5]")
	kit.Equal(t, "records", p.contents(), "2:a=1 3:b=2 4:c=3")
}

func TestOldFileTimesDoNotExpireYoungRecords(t *testing.T) {
	p := newPartition(shared(t), "retention.ms="+oneHour)
	p.write("a=1")
	p.seal()
	lastYear := time.Now().AddDate(-1, 0, 0)
	for _, suffix := range []string{".log", ".index", ".timeindex"} {
		_ = os.Chtimes(p.file(0, suffix), lastYear, lastYear)
	}
	letRetentionRun(p.Env)
	kit.Equal(t, "records", p.contents(), "0:a=1")
}

func TestTheActiveSegmentExpiresTooAndOffsetsCarryOn(t *testing.T) {
	p := newPartition(shared(t), "retention.ms="+oneHour)
	p.writeAt(ago(2*time.Hour), "a=1 b=2 c=3")
	await(t, "start", p.start, 3)
	await(t, "segments", p.segments, "[3]")
	kit.Equal(t, "end", p.end(), 3)
	kit.Code(t, "fetch at the end", p.Fetch(1, p.topic, 3).ErrorCode, nil)
	kit.Code(t, "fetch before it", p.Fetch(1, p.topic, 2).ErrorCode, kerr.OffsetOutOfRange)

	letRetentionRun(p.Env)
	kit.Equal(t, "next offset", p.write("d=4"), 3)
	kit.Equal(t, "records", p.contents(), "3:d=4")
}

func TestATimeLookupFindsNothingOnceEverythingHasExpired(t *testing.T) {
	p := newPartition(shared(t), "retention.ms="+oneHour)
	written := ago(2 * time.Hour)
	p.writeAt(written, "a=1")
	await(t, "start", p.start, 1)
	for _, timestamp := range []int64{0, written, ago(0)} {
		found := p.ListOffset(1, p.topic, timestamp)
		kit.Code(t, "lookup", found.ErrorCode, nil)
		kit.Equal(t, "offset and timestamp", [2]int64{found.Offset, found.Timestamp}, [2]int64{-1, -1})
	}
}

func TestAFutureTimestampKeepsItsSegmentAndAllLaterOnes(t *testing.T) {
	p := newPartition(shared(t), "retention.ms=-1")
	old := ago(2 * time.Hour)
	p.fill(old, ago(-50*time.Minute), old, old)
	p.set("retention.ms=1")
	await(t, "start", p.start, 1)
	letRetentionRun(p.Env)
	kit.Equal(t, "segments", p.segments(), "[1 2 3]")
}

func TestUnderLogAppendTimeRecordsAgeByTheBrokersClock(t *testing.T) {
	e := shared(t)
	backdated := newPartition(e, "message.timestamp.type=LogAppendTime", "retention.ms="+oneHour)
	postdated := newPartition(e, "message.timestamp.type=LogAppendTime", "retention.ms=500")
	backdated.writeAt(ago(48*time.Hour), "a=1")
	postdated.writeAt(ago(-48*time.Hour), "a=1")
	await(t, "start of the postdated topic", postdated.start, 1)
	letRetentionRun(e)
	kit.Equal(t, "records of the backdated topic", backdated.contents(), "0:a=1")
}

func TestLoweringRetentionMsForAMomentEmptiesALiveTopic(t *testing.T) {
	p := newPartition(shared(t), "segment.bytes=1073741824")
	bystander := newPartition(p.Env)
	p.write("a=1 b=2")
	bystander.write("a=1 b=2")

	p.set("retention.ms=100")
	await(t, "start", p.start, 2)
	p.set("retention.ms")
	p.writeAt(ago(time.Hour), "c=3")
	letRetentionRun(p.Env)
	kit.Equal(t, "records", p.contents(), "2:c=3")
	kit.Equal(t, "records of another topic", bystander.contents(), "0:a=1 1:b=2")
}

func TestRetentionMsOfMinusOneKeepsRecordsForEver(t *testing.T) {
	p := newPartition(shared(t), "retention.ms=-1")
	p.fill(1, 2)
	letRetentionRun(p.Env)
	kit.Equal(t, "start", p.start(), 0)
	kit.Equal(t, "segments", p.segments(), "[0 1]")
}
