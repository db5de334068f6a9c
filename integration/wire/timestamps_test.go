//go:build unix

package wire

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/integration/kit"
)

const minute = int64(time.Minute / time.Millisecond)

func TestCreateTimeKeepsTheProducersTimestamps(t *testing.T) {
	e := shared(t)
	topic, base := e.Topic(1, 1), fromNow(-time.Hour)
	p := e.Produce(1, topic, kit.Encode(timed(base, 0, 900, -500)))
	kit.Code(t, "produce", p.ErrorCode, nil)
	kit.Equal(t, "append time in the response", p.LogAppendTime, -1)
	var deltas []int64
	for _, r := range e.ReadAll(1, topic) {
		deltas = append(deltas, r.Timestamp.UnixMilli()-base)
	}
	equalSlices(t, "timestamps less the base", deltas, 0, 900, -500)
	kit.Equal(t, "timestamp type bit", storedBatch(e, topic, 0).Attributes&logAppendTimeBit, 0)
}

// One record from the far future would hold its segment back from retention (KIP-1030).
func TestByDefaultATimestampMayBeAnyAgeButAtMostAnHourAhead(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1, "retention.ms=-1")
	kit.Equal(t, "offset of a record from 1970", write(e, topic, timed(1, 0)), 0)
	kit.Equal(t, "offset of a record 55 minutes ahead", write(e, topic, timed(fromNow(0), 55*minute)), 1)
	refused(e, topic, kit.Encode(timed(fromNow(0), 65*minute)), kerr.InvalidTimestamp)
}

func TestOneTimestampOutsideTheTopicsBoundsFailsItsBatchAndIsNamed(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1, "message.timestamp.before.max.ms=1800000", "message.timestamp.after.max.ms=7200000")
	for _, c := range []codec{plain, lz4} {
		subtest(t, e, c.name, func(t *testing.T, e *kit.Env) {
			now := fromNow(0)
			write(e, topic, c.compress(timed(now, -25*minute, 115*minute)))
			p := refused(e, topic, kit.Encode(c.compress(timed(now, 0, -35*minute, 0))), kerr.InvalidTimestamp)
			equalSlices(t, "too old", blamed(p), 1)
			p = refused(e, topic, kit.Encode(c.compress(timed(now, 125*minute, 0, 125*minute))), kerr.InvalidTimestamp)
			equalSlices(t, "too new", blamed(p), 0, 2)
		})
	}
}

func TestLogAppendTimeReplacesTheProducersTimestampsWhateverTheBounds(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1, "message.timestamp.type=LogAppendTime", "message.timestamp.before.max.ms=1000")
	before := fromNow(0)
	p := e.Produce(1, topic, kit.Encode(timed(before, -1000*minute, 1000*minute)))
	kit.Code(t, "produce", p.ErrorCode, nil)
	if after := fromNow(0); p.LogAppendTime < before || p.LogAppendTime > after {
		t.Errorf("append time %d is not between %d and %d", p.LogAppendTime, before, after)
	}
	var times []int64
	for _, r := range e.ReadAll(1, topic) { // This checks that the CRC was redone.
		times = append(times, r.Timestamp.UnixMilli())
	}
	equalSlices(t, "timestamps read", times, p.LogAppendTime, p.LogAppendTime)
	kit.Equal(t, "timestamp type bit", storedBatch(e, topic, 0).Attributes&logAppendTimeBit, logAppendTimeBit)
}
