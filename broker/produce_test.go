package broker

import (
	"encoding/binary"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (f *fixture) logEnd(id int32) int64 {
	return int64(f.nodes[id].Broker().Store().Find("t", 0).Offsets().End)
}

func TestALaterWriteIsAppendedWhileAnEarlierOneWaitsForTheISR(t *testing.T) {
	inBubble(t, 2, nil, func(f *fixture) {
		f.create([]int32{1, 2})
		f.nodes[2].Broker().Member().StallFetches(true)
		conn := must(f.network.Host(fakeHost(100)).Dial(f.Context(), "127.0.0.1:9092"))
		defer conn.Close()
		for i := range int32(3) {
			must(conn.Write(kmsg.NewRequestFormatter().AppendRequest(nil, produceRequest(0, 10), i)))
		}
		must(0, conn.SetReadDeadline(time.Now().Add(time.Second)))
		if n, _ := conn.Read(make([]byte, 1)); n > 0 || f.logEnd(1) != 3 {
			t.Fatalf("%d bytes of a reply came early, and the log ends at %d", n, f.logEnd(1))
		}
		f.nodes[2].Broker().Member().StallFetches(false)
		must(0, conn.SetReadDeadline(time.Now().Add(time.Second)))
		for want := range uint32(3) {
			if got := nextReplyID(conn); got != want {
				t.Errorf("got the reply to request %d in place %d", got, want)
			}
		}
	})
}

func nextReplyID(conn io.Reader) uint32 {
	var head struct{ Size, CorrelationID uint32 }
	must(0, binary.Read(conn, binary.BigEndian, &head))
	must(io.CopyN(io.Discard, conn, int64(head.Size)-4))
	return head.CorrelationID
}

func TestACommittedWriteIsAnsweredWhileALaterOneWaits(t *testing.T) {
	inBubble(t, 3, nil, func(f *fixture) {
		f.create([]int32{1, 2}, []int32{1, 3})
		f.nodes[2].Broker().Member().StallFetches(true)
		f.nodes[3].Broker().Member().StallFetches(true)
		conn := must(f.network.Host(fakeHost(100)).Dial(f.Context(), "127.0.0.1:9092"))
		defer conn.Close()
		for partition := range int32(2) {
			must(conn.Write(kmsg.NewRequestFormatter().AppendRequest(nil, produceRequest(partition, 10), partition)))
		}
		synctest.Wait()
		began := time.Now()
		f.nodes[2].Broker().Member().StallFetches(false)
		if got := nextReplyID(conn); got != 0 || time.Since(began) > 0 {
			t.Errorf("the reply to request %d came after %v", got, time.Since(began))
		}
	})
}

func TestAWaitingWriteFailsWhenTheISRFallsBelowItsMinimum(t *testing.T) {
	inBubble(t, 2, map[string]string{"min.insync.replicas": "2", "replica.lag.time.max.ms": "2000"}, func(f *fixture) {
		f.create([]int32{1, 2})
		f.nodes[2].Broker().Member().StallFetches(true)
		for _, want := range []*kerr.Error{kerr.NotEnoughReplicasAfterAppend, kerr.NotEnoughReplicas} {
			if got := f.produce(1, 0, 10); got.ErrorCode != want.Code || got.BaseOffset != -1 || f.logEnd(1) != 1 {
				t.Errorf("got error %d and offset %d with the log at %d, want %s",
					got.ErrorCode, got.BaseOffset, f.logEnd(1), want.Message)
			}
		}
	})
}

func TestAWriteThatWaitsWhileLeadershipMovesIsToldWhereToGo(t *testing.T) {
	inBubble(t, 3, nil, func(f *fixture) {
		f.create([]int32{2, 3})
		f.nodes[3].Broker().Member().StallFetches(true)
		time.AfterFunc(time.Second, func() { f.nodes[2].HandOver(f.Context()) })
		resp := do[*kmsg.ProduceResponse](f.dial(2), produceRequest(0, 10))
		if code := resp.Topics[0].Partitions[0].ErrorCode; code != kerr.NotLeaderForPartition.Code {
			t.Errorf("got error %d", code)
		}
		time.Sleep(time.Second)
		resp = do[*kmsg.ProduceResponse](f.dial(2), produceRequest(0, 10))
		hint := resp.Topics[0].Partitions[0].CurrentLeader
		if hint.LeaderID != 3 || hint.LeaderEpoch != 1 || len(resp.Brokers) != 1 || resp.Brokers[0].Host != "127.0.0.3" {
			t.Errorf("got the hint %+v with the brokers %+v", hint, resp.Brokers)
		}
	})
}

func TestAnIdleConnectionIsClosedButNotOneWhoseRequestWaits(t *testing.T) {
	inBubble(t, 1, map[string]string{"connections.max.idle.ms": "1000"}, func(f *fixture) {
		f.create([]int32{1})
		client, req := f.dial(1), fetchRequest(0, closingEpoch, 0, 0)
		req.MaxWaitMillis = 5000
		do[*kmsg.FetchResponse](client, req)
		time.Sleep(1300 * time.Millisecond)
		if _, err := client.Do(f.Context(), req); err == nil {
			t.Error("the idle connection is still open")
		}
	})
}
