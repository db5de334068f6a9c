package chaos

import (
	"reflect"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/traffic/fault"
)

// play sends writes, with some heartbeats after each, and returns the faults of the writes.
func play(o Options, writes, heartbeats int) (faults []Fault) {
	p := New(o)
	for range writes {
		p.Draw(fault.Origin{}, &kmsg.ProduceRequest{Acks: -1}, false)
		for range heartbeats {
			p.Draw(fault.Origin{}, &kmsg.HeartbeatRequest{}, false)
		}
	}
	history, _, _ := p.History()
	for _, f := range history {
		if f.API == kmsg.Produce {
			faults = append(faults, f)
		}
	}
	return faults
}

func TestASeedReplaysWhateverOtherAPIsDo(t *testing.T) {
	alone := play(Options{7, Kinds(), Medium}, 200, 0)
	if !reflect.DeepEqual(alone, play(Options{7, Kinds(), Medium}, 200, 3)) {
		t.Error("heartbeats changed the faults of writes")
	}
	if reflect.DeepEqual(alone, play(Options{8, Kinds(), Medium}, 200, 0)) {
		t.Error("another seed gave the same faults")
	}
}

func TestFaultsComeEarlyThinOutAndNeverHitARetry(t *testing.T) {
	for seed := range int64(100) {
		faults := play(Options{seed, []Kind{LostReply}, Medium}, 10_000, 0)
		if faults[2].Number > 11 || len(faults) > 200 {
			t.Fatalf("seed %d: %d faults, the third at request %d", seed, len(faults), faults[2].Number)
		}
		for i, f := range faults[1:] {
			if f.Kind != LostReply || f.Number == faults[i].Number+1 {
				t.Fatalf("seed %d: %+v follows %+v", seed, f, faults[i])
			}
		}
	}
}

func TestWhatNoClientRetriesIsOnlyDelayed(t *testing.T) {
	p := New(Options{1, Kinds(), High})
	for range 100 {
		for _, req := range []kmsg.Request{
			&kmsg.ProduceRequest{Acks: 0}, &kmsg.ConsumerGroupHeartbeatRequest{MemberEpoch: -1}, &kmsg.CreateTopicsRequest{},
			&kmsg.ShareGroupHeartbeatRequest{MemberEpoch: -1}, &kmsg.ShareAcknowledgeRequest{ShareSessionEpoch: -1},
		} {
			if rule := p.Draw(fault.Origin{}, req, false); rule != nil && rule.Delay == 0 {
				t.Fatalf("%T met %+v", req, rule)
			}
		}
	}
}

func TestANewConnectionToACoordinatorIsNotClosed(t *testing.T) {
	p := New(Options{1, []Kind{LostRequest, LostReply}, High})
	for range 10 {
		if rule := p.Draw(fault.Origin{}, &kmsg.InitProducerIDRequest{}, true); rule != nil {
			t.Fatalf("got %+v", rule)
		}
	}
}

func TestShareAndStreamsGroupsAreShaken(t *testing.T) {
	for _, req := range []kmsg.Request{
		&kmsg.ShareFetchRequest{}, &kmsg.ShareAcknowledgeRequest{}, &kmsg.ShareGroupHeartbeatRequest{},
		&kmsg.StreamsGroupHeartbeatRequest{},
	} {
		if New(Options{1, []Kind{Error}, High}).Draw(fault.Origin{}, req, false) == nil {
			t.Errorf("%T was spared", req)
		}
	}
}

func TestAShakeCountsOnceItHasHappenedAndAClientHasMetIt(t *testing.T) {
	p := New(Options{1, Kinds(), High})
	answer := func(code int16) {
		p.Answered(fault.Origin{}, &kmsg.ProduceRequest{}, func() []int16 { return []int16{code} })
	}
	counts := func(wantTotal, wantMet int) {
		t.Helper()
		if _, total, met := p.History(); total != wantTotal || met != wantMet {
			t.Fatalf("%d faults of which %d were met, want %d and %d", total, met, wantTotal, wantMet)
		}
	}
	first := p.Begin(Fault{Kind: MoveLeader})
	answer(kerr.NotLeaderForPartition.Code)
	counts(0, 0)
	p.Record(first, "moved")
	counts(1, 1)
	p.Record(p.Begin(Fault{Kind: MoveLeader}), "moved")
	answer(kerr.MessageTooLarge.Code)
	counts(2, 1)
	answer(kerr.NotLeaderForPartition.Code)
	answer(kerr.NotLeaderForPartition.Code)
	counts(2, 2)
}
