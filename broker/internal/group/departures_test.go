package group

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
)

func TestAnEvictedConsumersPartitionsMoveOnAndItStaysOutAfterAFailover(t *testing.T) {
	w := newWorld()
	defer w.Close()
	w.setTopic("t", 2)
	anna, bert := newFakeConsumer("g", "anna", "t"), newFakeConsumer("g", "bert", "t")
	w.stabilize(t, []*fakeConsumer{anna, bert})
	if err := w.Evict(t.Context(), "g", []string{"bert", "nobody"}); err != nil {
		t.Fatal(err)
	}
	if v, _ := w.View(t.Context(), "g"); len(v.Departures) != 1 || v.Departures[0].MemberID != "bert" {
		t.Errorf("the departures are %+v", v.Departures)
	}
	w.failOver()
	w.stabilize(t, []*fakeConsumer{anna})
	if v, _ := w.View(t.Context(), "g"); len(v.Members) != 1 || len(v.Members[0].Assigned) != 2 {
		t.Errorf("the members are %+v", v.Members)
	}
	if code := bert.beat(w, false).ErrorCode; code != kerr.UnknownMemberID.Code {
		t.Errorf("the evicted member got error %d", code)
	}
	if err := errors.Join(w.Rebalance(t.Context(), "g"), w.Evict(t.Context(), "g", []string{"anna"})); err != nil {
		t.Fatal(err)
	}
	if err := w.Rebalance(t.Context(), "g"); !errors.Is(err, kerr.UnknownMemberID) {
		t.Errorf("a rebalance of nobody gave %v", err)
	}
}
