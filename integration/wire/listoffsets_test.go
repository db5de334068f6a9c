//go:build unix

package wire

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestEveryListOffsetsVersionFindsTheStartTheEndAndATime(t *testing.T) {
	e := shared(t)
	topic, base := e.Topic(1, 1), fromNow(-time.Hour)
	write(e, topic, timed(base, 10, 30, 20))
	epoch := leaderEpoch(e, topic)
	everyVersion(t, e, kmsg.ListOffsets, 1, func(t *testing.T, e *kit.Env, v int16) {
		for _, c := range []struct {
			name              string
			since             int16
			ask, offset, time int64
		}{
			{"earliest", 1, earliest, 0, -1},
			{"latest", 1, latest, 3, -1},
			{"by time", 1, base + 15, 1, base + 30},
			{"max timestamp", 7, maxTimestamp, 1, base + 30},
			{"earliest on local disk", 8, -4, 0, -1},
			{"latest in remote storage", 9, -5, -1, -1},
			{"earliest awaiting upload", 11, -6, -1, -1},
		} {
			if v < c.since {
				continue
			}
			req := kit.ListOffsetsRequest(topic, 0, c.ask)
			req.Version = v
			p := kit.Do[*kmsg.ListOffsetsResponse](e, 1, req).Topics[0].Partitions[0]
			kit.Code(t, c.name, p.ErrorCode, nil)
			kit.Equal(t, c.name+": offset", p.Offset, c.offset)
			kit.Equal(t, c.name+": timestamp", p.Timestamp, c.time)
			if v >= 4 && c.offset >= 0 {
				kit.Equal(t, c.name+": leader epoch", p.LeaderEpoch, epoch)
			}
		}
	})
}

func TestAnEmptyPartitionStartsAndEndsAtZeroAndHasNoTimes(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	lookUp(e, topic, earliest, 0, -1)
	lookUp(e, topic, latest, 0, -1)
	lookUp(e, topic, 0, -1, -1)
	lookUp(e, topic, maxTimestamp, -1, -1)
}

func TestLookupByTimeFindsTheFirstRecordAtOrAfterIt(t *testing.T) {
	e := shared(t)
	topic, base := e.Topic(1, 1), fromNow(-time.Hour)
	write(e, topic, timed(base, 10, 20, 20))
	write(e, topic, timed(base, 20, 40))
	lookUp(e, topic, 0, 0, base+10)
	lookUp(e, topic, base+10, 0, base+10)
	lookUp(e, topic, base+11, 1, base+20)
	lookUp(e, topic, base+20, 1, base+20)
	lookUp(e, topic, base+21, 4, base+40)
	lookUp(e, topic, base+41, -1, -1) // Not the log end: clients read -1 as "no such record".
}

func TestLookupByTimeLooksInsideACompressedBatch(t *testing.T) {
	e := shared(t)
	topic, base := e.Topic(1, 1), fromNow(-time.Hour)
	for i, c := range codecs {
		subtest(t, e, c.name, func(_ *testing.T, e *kit.Env) {
			start := base + 10*int64(i)
			offset := write(e, topic, c.compress(timed(start, 1, 2, 3)))
			lookUp(e, topic, start+2, offset+1, start+2)
		})
	}
}

// The answer is the lowest offset that qualifies, not the nearest time, so that a reader from there misses nothing.
func TestLookupByTimeGoesByOffsetWhenTimesAreOutOfOrder(t *testing.T) {
	e := shared(t)
	topic, base := e.Topic(1, 1), fromNow(-time.Hour)
	write(e, topic, timed(base, 30, 10, 50))
	write(e, topic, timed(base, 20, 40))
	write(e, topic, timed(base, 5, 70, 60))
	lookUp(e, topic, base+5, 0, base+30)
	lookUp(e, topic, base+20, 0, base+30)
	lookUp(e, topic, base+40, 2, base+50)
	lookUp(e, topic, base+60, 6, base+70)
}

func TestMaxTimestampFindsTheNewestRecordWhereverItIs(t *testing.T) {
	e := shared(t)
	topic, base := e.Topic(1, 1), fromNow(-time.Hour)
	write(e, topic, timed(base, 10, 90, 20))
	write(e, topic, timed(base, 30, 40))
	lookUp(e, topic, maxTimestamp, 1, base+90)
	write(e, topic, zstd.compress(timed(base, 50, 100, 60)))
	write(e, topic, timed(base, 70))
	lookUp(e, topic, maxTimestamp, 6, base+100)
}
