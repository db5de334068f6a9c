package txn

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/internal/testkit/stories"
)

var commands = []string{
	"init a", "init b", "bump a", "bump b", "fail-over", "skip 2m", "topic t down", "topic t up", "sleep 1s",
	"refuse-writes", "accept-writes", "accept-writes",
	"add a topics=t", "add a topics=u", "commit a", "abort a",
	"add b v2 topics=t", "add b v2 topics=t,u", "commit b v2", "abort b v2", "commit b v2 unheard",
}

// Whatever two rival producers and the cluster do, each partition that was added gets a marker, and that says commit
// only if a producer asked for it.
func TestEveryTransactionEndsAtomically(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		script := rapid.SliceOfN(rapid.SampledFrom(commands), 20, 80).Draw(rt, "script")
		script = slices.Concat([]string{"init a"}, script, []string{"accept-writes", "topic t up", "sleep 2m"})
		var fault string
		synctest.Test(t, func(t *testing.T) { fault = play(newStory(t), script) })
		if fault != "" {
			rt.Fatal(fault)
		}
	})
}

func play(s *story, script []string) (fault string) {
	open := map[string]bool{} // The partitions that await a marker.
	var commitAsked bool
	var outcomes []bool // Of the markers since a partition was last added.
	for _, line := range script {
		c := stories.Parse(line)
		ok := strings.HasPrefix(s.dispatch(c), "ok")
		commitAsked = commitAsked || ok && c.Verb == "commit"
		for _, m := range s.takeMarkers() {
			outcomes = append(outcomes, m.Committed)
			if m.Committed != commitAsked || outcomes[0] != m.Committed {
				return "a marker has the wrong outcome after: " + line
			}
			for _, t := range m.Topics {
				delete(open, t.Topic)
			}
		}
		if ok && c.Verb == "add" {
			commitAsked, outcomes = false, nil
			for topic := range strings.SplitSeq(c.Args["topics"], ",") {
				open[topic] = true
			}
		}
	}
	if len(open) > 0 {
		return "no marker reached " + strings.Join(slices.Collect(maps.Keys(open)), " and ")
	}
	return ""
}

// A record that can be read is written back to the same state.
func FuzzDecodeTransaction(f *testing.F) {
	f.Add(transaction{state: empty}.record().Value)
	f.Add(transaction{
		state: prepareCommit, producer: shard.Producer{ID: 7, Epoch: 3}, version: version2, nextProducerID: 8,
		partitions: []Partition{{"t", 0}, {"t", 1}, {"u", 0}},
	}.record().Value)
	f.Fuzz(func(t *testing.T, value []byte) {
		first, err := decodeTransaction("x", value)
		if err != nil {
			return
		}
		if second, err := decodeTransaction("x", first.record().Value); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}
