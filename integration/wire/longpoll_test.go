//go:build unix

package wire

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// Answering early would make every idle consumer spin.
func TestAFetchShortOfMinBytesWaitsItsTimeAndReturnsWhatThereIs(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	write(e, topic, letters("a"))
	for offset, want := range []string{"a", ""} {
		req := waitingFetch(topic, int64(offset), time.Second)
		req.MinBytes = 10_000
		began := time.Now()
		p := fetch(e, req)
		if waited := time.Since(began); waited < 900*time.Millisecond || waited > soon {
			t.Errorf("offset %d: answered after %v, want about a second", offset, waited)
		}
		kit.Equal(t, "records", valuesOf(t, p), want)
		kit.Equal(t, "high watermark", p.HighWatermark, 1)
	}
}

func TestAWriteWakesAWaitingFetch(t *testing.T) {
	e := shared(t)
	topic, conn := e.Topic(1, 1), e.Conn(1)
	req := waitingFetch(topic, 0, longWait)
	kit.Must(t, conn.Send(req))
	unanswered(t, conn)
	write(e, topic, letters("ab"))
	p := receive[*kmsg.FetchResponse](t, conn, req).Topics[0].Partitions[0]
	kit.Equal(t, "records", valuesOf(t, p), "ab")
	kit.Equal(t, "high watermark", p.HighWatermark, 2)
}

func TestAFetchWaitsUntilMinBytesHaveGathered(t *testing.T) {
	e := shared(t)
	topic, conn := e.Topic(1, 1), e.Conn(1)
	req := waitingFetch(topic, 0, longWait)
	req.MinBytes = 2500
	write(e, topic, sized(1000))
	kit.Must(t, conn.Send(req))
	unanswered(t, conn)
	write(e, topic, sized(1000))
	unanswered(t, conn)
	write(e, topic, sized(1000))
	kit.Equal(t, "bytes", len(receive[*kmsg.FetchResponse](t, conn, req).Topics[0].Partitions[0].RecordBatches), 3000)
}

func TestAFetchWithNothingToWaitForIsAnsweredAtOnce(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	write(e, topic, letters("a"))
	for _, c := range []struct {
		name     string
		offset   int64
		minBytes int32
		want     *kerr.Error
	}{
		{"records are there", 0, 1, nil},
		{"no bytes are required", 1, 0, nil},
		{"the offset is out of range", 9, 1, kerr.OffsetOutOfRange},
	} {
		subtest(t, e, c.name, func(t *testing.T, e *kit.Env) {
			conn, req := e.Conn(1), waitingFetch(topic, c.offset, longWait)
			req.MinBytes = c.minBytes
			kit.Must(t, conn.Send(req))
			kit.Code(t, "fetch", receive[*kmsg.FetchResponse](t, conn, req).Topics[0].Partitions[0].ErrorCode, c.want)
		})
	}
}
