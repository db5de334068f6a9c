package broker

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/traffic/fault"
	"github.com/minikafka/minikafka/protocol"
)

func TestAClientThatIsNamedLikeANodeMeetsFaultsAndNodesDoNot(t *testing.T) {
	inBubble(t, 2, nil, func(f *fixture) {
		must(f.faults.Add(fault.Rule{API: kmsg.Fetch, Error: kerr.PolicyViolation}))
		must(f.faults.Add(fault.Rule{API: kmsg.ApiVersions, DropRequest: true}))
		f.create([]int32{1, 2})
		began := time.Now()
		if p := f.produce(1, 0, 10); p.ErrorCode != 0 || time.Since(began) > time.Second {
			f.Errorf("the follower met a fault: error %d after %v", p.ErrorCode, time.Since(began))
		}
		resp := do[*kmsg.FetchResponse](f.dialAs(1, protocol.PeerClientID), fetchRequest(0, closingEpoch, 0, 0))
		if code := resp.Topics[0].Partitions[0].ErrorCode; code != kerr.PolicyViolation.Code {
			f.Errorf("the client got error %d", code)
		}
	})
}

func TestAClientThatIsNamedLikeANodeWaitsUntilTheNodeIsReady(t *testing.T) {
	inBubble(t, 2, nil, func(f *fixture) {
		f.nodes[1].Broker().server.ready = make(chan struct{})
		ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
		defer cancel()
		if _, err := f.nodes[2].Broker().Send(ctx, 1, &kmsg.MetadataRequest{}); err != nil {
			f.Error("a node was held back: ", err)
		}
		if _, err := f.dialAs(1, protocol.PeerClientID).Do(ctx, &kmsg.MetadataRequest{}); err == nil {
			f.Error("the client was served")
		}
	})
}

// The race detector watches the goroutine that sends the waiting replies.
func TestADroppedReplyTakesNoEarlierOneWithIt(t *testing.T) {
	inBubble(t, 2, nil, func(f *fixture) {
		f.create([]int32{1, 2}, []int32{1, 2})
		must(f.faults.Add(fault.Rule{API: kmsg.Produce, Partition: new(int32(1)), DropResponse: true}))
		conn := must(f.network.Host(fakeHost(100)).Dial(f.Context(), "127.0.0.1:9092"))
		defer conn.Close()
		const kept = 200
		for i := range int32(kept + 1) {
			must(conn.Write(kmsg.NewRequestFormatter().AppendRequest(nil, produceRequest(i/kept, 10), i)))
		}
		for want := range uint32(kept) {
			if got := nextReplyID(conn); got != want {
				f.Fatalf("reply %d came in the place of %d", got, want)
			}
		}
		if n, err := conn.Read(make([]byte, 1)); n > 0 || !errors.Is(err, io.EOF) {
			f.Errorf("after the last reply came %d bytes and %v", n, err)
		}
	})
}

func TestACallBetweenNodesOutlastsTheConnectionThatWasKept(t *testing.T) {
	for name, breakIt := range map[string]func(*fixture){
		"a restart": func(f *fixture) {
			f.nodes[2].KillBroker()
			must(0, f.nodes[2].StartBroker(f.Context()))
			time.Sleep(time.Second)
		},
		"connections.max.idle.ms": func(*fixture) { time.Sleep(time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, 2, map[string]string{"connections.max.idle.ms": "20000"}, func(f *fixture) {
				f.create([]int32{2})
				via := f.nodes[1].Broker()
				for offset := range int64(2) {
					resp := must(via.Send(f.Context(), 2, produceRequest(0, 10))).(*kmsg.ProduceResponse)
					if p := resp.Topics[0].Partitions[0]; p.ErrorCode != 0 || p.BaseOffset != offset {
						f.Errorf("write %d got offset %d and error %d", offset, p.BaseOffset, p.ErrorCode)
					}
					breakIt(f)
					must(via.Read(f.Context(), "t", 0, 0, 1000))
					breakIt(f)
				}
			})
		})
	}
}

func TestAConnectionThatEndsEarlyIsExplainedInWords(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		must(f.faults.Add(fault.Rule{API: kmsg.Metadata, DropRequest: true}))
		_, err := f.dial(1).Do(f.Context(), &kmsg.MetadataRequest{})
		if !errors.Is(err, io.EOF) || strings.Contains(err.Error(), "EOF") {
			f.Errorf("the error is %q", err)
		}
	})
}
