package protocol

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func produceOf(version int16, topics, recordBytes int) *kmsg.ProduceRequest {
	req := &kmsg.ProduceRequest{Version: version, TransactionID: new("x"), Topics: make([]kmsg.ProduceRequestTopic, topics)}
	for i := range min(topics, 2) {
		req.Topics[i].Partitions = []kmsg.ProduceRequestTopicPartition{{}, {Records: make([]byte, recordBytes)}}
		req.Topics[i].Partitions[0].UnknownTags.Set(7, []byte("tag"))
	}
	return req
}

func TestRecordsAreFoundAtEveryVersionOfProduce(t *testing.T) {
	for version := range kmsg.NewPtrProduceRequest().MaxVersion() + 1 {
		if got := recordBytes(version, produceOf(version, 3, 500).AppendTo(nil)); got != 1000 {
			t.Errorf("version %d: got %d bytes, want 1000", version, got)
		}
	}
}

func TestOnlyRecordsMayMakeARequestHuge(t *testing.T) {
	for want, req := range map[string]kmsg.Request{
		"":                produceOf(9, 2, 5<<20),
		"are not records": produceOf(13, 250_000, 0),
		"250005 entries":  produceOf(9, 249_999, 0),
		"250001 entries":  &kmsg.DescribeGroupsRequest{Groups: make([]string, maxEntries+1)},
	} {
		r, into := NewReader(nil, NewBudget(1), limits, nil), kmsg.RequestForKey(req.Key())
		into.SetVersion(req.GetVersion())
		err := r.Decode(t.Context(), into, req.AppendTo(nil))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFrameThatStallsKeepsItsMemoryOnlyWhileNobodyWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget, frame := NewBudget(4<<20), framed(kmsg.Produce, 3<<20, 0)
		read := func(sent []byte) context.Context {
			client, server := net.Pipe()
			ctx, end := context.WithCancelCause(t.Context())
			context.AfterFunc(ctx, func() { _ = server.Close() })
			go func() { _, _ = client.Write(sent) }()
			go func() {
				r := NewReader(server, budget, limits, end)
				defer r.Release()
				_, err := r.Next(ctx)
				end(err)
			}()
			return ctx
		}
		stalled := read(frame[:1<<20])
		time.Sleep(time.Minute)
		if stalled.Err() != nil {
			t.Fatal("it was evicted for nobody: ", context.Cause(stalled))
		}
		whole := read(frame)
		time.Sleep(arrivalGrace + time.Second)
		if !errors.Is(context.Cause(stalled), errOverstayed) || !errors.Is(context.Cause(whole), context.Canceled) {
			t.Errorf("the stalled frame: %v; the whole one: %v", context.Cause(stalled), context.Cause(whole))
		}
	})
}
