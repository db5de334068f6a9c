//go:build unix

package wire

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// Clients match responses to requests by position. Receive fails on a correlation id out of turn.
func TestAQuickRequestIsAnsweredAfterTheWaitingFetchAheadOfIt(t *testing.T) {
	e := shared(t)
	topic, conn := e.Topic(1, 1), e.Conn(1)
	slow, quick := waitingFetch(topic, 0, time.Second), metadataRequest(topic)
	kit.Must(t, conn.Send(slow))
	kit.Must(t, conn.Send(quick))
	kit.Code(t, "fetch", receive[*kmsg.FetchResponse](t, conn, slow).Topics[0].Partitions[0].ErrorCode, nil)
	kit.Equal(t, "topic described", *receive[*kmsg.MetadataResponse](t, conn, quick).Topics[0].Topic, topic)
}

func TestPipelinedWritesAreAppendedInTheOrderSent(t *testing.T) {
	e := shared(t)
	topic, conn := e.Topic(1, 1), e.Conn(1)
	var requests []*kmsg.ProduceRequest
	for i := range 200 {
		// A small batch is quicker to check than the large one before it, and must not overtake it.
		b := letters("a")
		if i%4 == 0 {
			b = gzip.compress(sized(30_000))
		}
		requests = append(requests, kit.ProduceRequest(topic, 0, []int16{-1, 1}[i%2], kit.Encode(b)))
		kit.Must(t, conn.Send(requests[i]))
	}
	for i, req := range requests {
		p := receive[*kmsg.ProduceResponse](t, conn, req).Topics[0].Partitions[0]
		kit.Code(t, "produce", p.ErrorCode, nil)
		kit.Equal(t, "offset", p.BaseOffset, int64(i))
	}
}
