package broker

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol/record"
)

// reader is a consumer with a fetch session.
type reader struct {
	*fixture
	id, epoch int32
}

// expect sends the session's next request, and compares the partitions reported: "2+" has records, and "2" none.
func (r *reader) expect(want string, change func(*kmsg.FetchRequest), positions ...int32) {
	r.Helper()
	req := fetchRequest(r.id, r.epoch, positions...)
	if change != nil {
		change(req)
	}
	resp := do[*kmsg.FetchResponse](r.dial(1), req) // A session outlives its connection.
	r.id, r.epoch = resp.SessionID, r.epoch+1
	var got []string
	if resp.ErrorCode != 0 {
		got = append(got, kerr.TypedErrorForCode(resp.ErrorCode).Message)
	}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			got = append(got, fmt.Sprint(p.Partition, strings.Repeat("+", min(len(p.RecordBatches), 1))))
		}
	}
	if strings.Join(got, " ") != want {
		r.Fatalf("request %d: got %q, want %q", r.epoch, got, want)
	}
}

func TestASessionReportsOnlyWhatHasChanged(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		f.create(slices.Repeat([][]int32{{1}}, 3)...)
		r := &reader{fixture: f}
		r.expect("0 1 2", nil, 0, 0, 1, 0, 2, 0)
		r.expect("", nil)
		time.AfterFunc(100*time.Millisecond, func() { f.produce(1, 2, 10) })
		r.expect("2+", nil)
		r.expect("2+", nil) // The reader has not moved on, so it gets them again.
		r.expect("", nil, 2, 1)
		if round := f.nodes[1].Broker().sessions.byID[r.id].round; len(round) != 0 {
			t.Errorf("an idle session still looks at %d partitions", len(round))
		}
		f.produce(1, 0, 10)
		f.produce(1, 1, 10)
		r.expect("1+", func(req *kmsg.FetchRequest) {
			req.ForgottenTopics = []kmsg.FetchRequestForgottenTopic{{Topic: "t", Partitions: []int32{0}}}
		})
		id := r.id
		r.expect("INVALID_FETCH_SESSION_EPOCH", func(req *kmsg.FetchRequest) { req.SessionEpoch++ })
		r.id, r.epoch = id, closingEpoch
		r.expect("", nil)
		r.id, r.epoch = id, 1
		r.expect("FETCH_SESSION_ID_NOT_FOUND", nil)
	})
}

func TestASessionServesItsRequestsInTurnWhateverTheirConnection(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		f.create([]int32{1})
		r := &reader{fixture: f}
		r.expect("0", nil, 0, 0)
		waiting := fetchRequest(r.id, r.epoch)
		go func() { _, _ = f.dial(1).Do(f.Context(), waiting) }()
		synctest.Wait()
		r.epoch++
		r.expect("", nil)
	})
}

func TestAPartitionThatMaxBytesLeftOutGoesFirstNextTime(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		f.create([]int32{1}, []int32{1})
		for i := range int32(4) {
			f.produce(1, i%2, 1000)
		}
		r, tight := &reader{fixture: f}, func(req *kmsg.FetchRequest) { req.MaxBytes = 1500 }
		r.expect("0+ 1", tight, 0, 0, 1, 0)
		r.expect("1+", tight, 0, 1)
		r.expect("0+", tight, 1, 1)
	})
}

func TestSessionsAreDeclinedWhenTheCacheIsFullAndEvictedWhenIdle(t *testing.T) {
	inBubble(t, 1, map[string]string{"max.incremental.fetch.session.cache.slots": "1"}, func(f *fixture) {
		f.create([]int32{1})
		first, second, third := &reader{fixture: f}, &reader{fixture: f}, &reader{fixture: f}
		first.expect("0", nil, 0, 0)
		second.expect("0", nil, 0, 0)
		time.Sleep(sessionIdleTime)
		third.expect("0", nil, 0, 0)
		if first.id == 0 || second.id != 0 || third.id == 0 {
			t.Errorf("got the session ids %d, %d and %d", first.id, second.id, third.id)
		}
		first.expect("FETCH_SESSION_ID_NOT_FOUND", nil)
	})
}

func TestAReplyLargerThanAChunkArrivesWhole(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		f.create([]int32{1}, []int32{1})
		sizes := []int{3*chunkBytes + 7, 100}
		for i, size := range sizes {
			f.produce(1, int32(i), size)
		}
		for i, p := range do[*kmsg.FetchResponse](f.dial(1), fetchRequest(0, closingEpoch, 0, 0, 1, 0)).Topics[0].Partitions {
			want := produceRequest(0, sizes[i]).Topics[0].Partitions[0].Records
			if len(p.RecordBatches) != len(want) || record.Batch(p.RecordBatches).CheckCRC() != nil {
				t.Errorf("partition %d came back with %d bytes, want %d intact ones", i, len(p.RecordBatches), len(want))
			}
		}
	})
}

// Only the leader is given the setting here, as when the replicas have rolled at different offsets.
func TestAFollowerOfAQuietPartitionAdoptsTheStartThatRetentionMoved(t *testing.T) {
	inBubble(t, 2, nil, func(f *fixture) {
		f.create([]int32{1, 2})
		f.produce(1, 0, 10)
		time.Sleep(time.Second)
		leader := f.nodes[1].Broker()
		leader.Store().Find("t", 0).SetConfig(leader.View().Layers.Topic(map[string]string{"retention.ms": "1"}))
		time.Sleep(3 * time.Second)
		if start := f.nodes[2].Broker().Store().Find("t", 0).Offsets().Start; start != 1 {
			t.Errorf("the follower starts at %d", start)
		}
	})
}

// abandonedFetch is what a follower sent on a connection that it has since closed.
func (f *fixture) abandonedFetch(follower, sessionEpoch, offset int32, logStart int64) {
	view := f.nodes[1].Broker().View()
	req := fetchRequest(0, sessionEpoch, 0, offset)
	req.Version, req.MaxWaitMillis, req.Topics[0].TopicID = 15, 0, view.Topics["t"].ID
	req.ReplicaState.ID, req.ReplicaState.Epoch = follower, view.Brokers[follower].Epoch
	req.Topics[0].Partitions[0].LogStartOffset = logStart
	if code := do[*kmsg.FetchResponse](f.dial(1), req).Topics[0].Partitions[0].ErrorCode; code != 0 {
		f.Fatal("the fetch was refused with error ", code)
	}
}

func TestAFetchThatArrivesLateDoesNotHoldUpAWrite(t *testing.T) {
	inBubble(t, 3, nil, func(f *fixture) {
		f.create([]int32{1, 2, 3})
		slow := f.nodes[3].Broker().Member()
		slow.StallFetches(true)
		time.AfterFunc(time.Second, func() {
			f.abandonedFetch(2, closingEpoch, 0, 0)
			slow.StallFetches(false)
		})
		began := time.Now()
		if code := f.produce(1, 0, 10).ErrorCode; code != 0 || time.Since(began) > 2*time.Second {
			t.Errorf("got error %d after %v", code, time.Since(began))
		}
	})
}

func TestAFetchThatArrivesLateDoesNotHoldUpDeleteRecords(t *testing.T) {
	inBubble(t, 3, nil, func(f *fixture) {
		f.create([]int32{1, 2, 3})
		f.produce(1, 0, 10)
		time.Sleep(time.Second)
		slow := f.nodes[3].Broker().Member()
		slow.StallFetches(true)
		time.AfterFunc(5*time.Second, func() {
			f.abandonedFetch(2, closingEpoch, 1, 0)
			slow.StallFetches(false)
		})
		resp := do[*kmsg.DeleteRecordsResponse](f.dial(1), &kmsg.DeleteRecordsRequest{
			TimeoutMillis: 6000, Topics: []kmsg.DeleteRecordsRequestTopic{{
				Topic: "t", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 1}},
			}},
		})
		if got := resp.Topics[0].Partitions[0]; got.ErrorCode != 0 || got.LowWatermark != 1 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAFollowerHasOneSessionHoweverOftenItStartsAgain(t *testing.T) {
	inBubble(t, 2, nil, func(f *fixture) {
		f.create([]int32{1, 2})
		for range 5 {
			f.abandonedFetch(2, openingEpoch, 0, 0)
		}
		if code := f.produce(1, 0, 10).ErrorCode; code != 0 {
			t.Errorf("a write got error %d", code)
		}
		sessions := f.nodes[1].Broker().sessions
		sessions.mu.Lock()
		defer sessions.mu.Unlock()
		if len(sessions.byID) != 1 {
			t.Errorf("the leader keeps %d sessions", len(sessions.byID))
		}
	})
}
