package chaos

import (
	"errors"
	"reflect"
	"strings"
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
	alone := play(Options{Seed: 7, Kinds: Kinds(), Intensity: Medium}, 200, 0)
	if !reflect.DeepEqual(alone, play(Options{Seed: 7, Kinds: Kinds(), Intensity: Medium}, 200, 3)) {
		t.Error("heartbeats changed the faults of writes")
	}
	if reflect.DeepEqual(alone, play(Options{Seed: 8, Kinds: Kinds(), Intensity: Medium}, 200, 0)) {
		t.Error("another seed gave the same faults")
	}
}

func TestFaultsComeEarlyThinOutAndNeverHitARetry(t *testing.T) {
	for seed := range int64(100) {
		faults := play(Options{Seed: seed, Kinds: []Kind{LostReply}, Intensity: Medium}, 10_000, 0)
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
	p := New(Options{Seed: 1, Kinds: Kinds(), Intensity: High})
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
	p := New(Options{Seed: 1, Kinds: []Kind{LostRequest, LostReply}, Intensity: High})
	for range 10 {
		if rule := p.Draw(fault.Origin{}, &kmsg.OffsetFetchRequest{}, true); rule != nil {
			t.Fatalf("got %+v", rule)
		}
	}
}

func TestAnOffsetFetchIsRefusedWithAnErrorThatLibrdkafkaRetries(t *testing.T) {
	rule := New(Options{Seed: 1, Kinds: []Kind{Error}, Intensity: High}).Draw(fault.Origin{}, &kmsg.OffsetFetchRequest{}, false)
	if rule == nil || !errors.Is(rule.Error, kerr.CoordinatorLoadInProgress) {
		t.Errorf("got %+v", rule)
	}
}

func TestShareAndStreamsGroupsAreShaken(t *testing.T) {
	for _, req := range []kmsg.Request{
		&kmsg.ShareFetchRequest{}, &kmsg.ShareAcknowledgeRequest{}, &kmsg.ShareGroupHeartbeatRequest{},
		&kmsg.StreamsGroupHeartbeatRequest{},
	} {
		if New(Options{Seed: 1, Kinds: []Kind{Error}, Intensity: High}).Draw(fault.Origin{}, req, false) == nil {
			t.Errorf("%T was spared", req)
		}
	}
}

func TestAShakeCountsOnceItHasHappenedAndAClientHasMetIt(t *testing.T) {
	p := New(Options{Seed: 1, Kinds: Kinds(), Intensity: High})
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

func TestEachTestHasItsOwnDraws(t *testing.T) {
	of := func(test string) []Fault {
		return play(Options{Seed: 7, Kinds: Kinds(), Intensity: Medium, Test: test}, 200, 0)
	}
	if first := of("a"); !reflect.DeepEqual(first, of("a")) || reflect.DeepEqual(first, of("b")) {
		t.Error("the faults do not follow from the test's name")
	}
}

func TestPinnedFaultsAreTheOnlyOnes(t *testing.T) {
	pins, err := ParsePins([]string{"lost-reply:Produce:3", " error:produce:4 "})
	if err != nil {
		t.Fatal(err)
	}
	faults := play(Options{Kinds: Kinds(), Intensity: High, Pins: pins}, 200, 1)
	if len(faults) != 2 || faults[0].Kind != LostReply || faults[0].Number != 3 || faults[1].Number != 4 {
		t.Errorf("got %+v", faults)
	}
	for text, want := range map[string]string{
		"lost-reply":                       "KIND:API:NUMBER",
		"delay:Produce:0":                  "from 1",
		"delay:Metadata:1":                 "Produce, Fetch",
		"rebalance:Produce:1":              "[lost-request lost-reply error",
		"delay:Produce:1 error:Produce:01": "has a fault already",
	} {
		if _, err := ParsePins(strings.Fields(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
