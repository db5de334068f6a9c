package labtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

// QuickGroups has a group of one form at once.
func QuickGroups(settings map[string]string) lab.Options {
	all := map[string]string{"group.initial.rebalance.delay.ms": "0", "offsets.topic.num.partitions": "1"}
	maps.Copy(all, settings)
	return lab.Options{Settings: all}
}

// Until repeats a check until it has no complaint.
func (f Fixture) Until(check func() (complaint string)) {
	f.T.Helper()
	for complaint := check(); complaint != ""; complaint = check() {
		if f.Ctx.Err() != nil {
			f.T.Fatal(complaint)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// Explains waits until the group "g" has exactly these codes, joined by spaces, and its texts hold the words.
func (f Fixture) Explains(codes string, words ...string) {
	f.T.Helper()
	var x *lab.GroupExplanation
	f.Until(func() string {
		if next, err := f.ExplainGroup(f.Ctx, "g"); err == nil && f.Ctx.Err() == nil {
			x = next
		}
		var got []string
		for _, r := range x.Reasons {
			got = append(got, string(r.Code))
		}
		text := fmt.Sprint(x.Reasons)
		lacksWord := slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) })
		if strings.Join(got, " ") != codes || lacksWord {
			return fmt.Sprintf("got %s, want %s with %q", text, codes, words)
		}
		return ""
	})
}

// Member is a consumer in the group "g" that commits only when it is told to.
func (f Fixture) Member(id, topic string, opts ...kgo.Opt) *kgo.Client {
	return f.Client(append([]kgo.Opt{
		kgo.ClientID(id), kgo.ConsumerGroup("g"), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit(),
		kgo.HeartbeatInterval(20 * time.Millisecond), kgo.FetchMaxWait(50 * time.Millisecond),
	}, opts...)...)
}

// TheGroup describes the group "g".
func (f Fixture) TheGroup() *lab.Group {
	f.T.Helper()
	g, err := f.Group(f.Ctx, "g")
	f.Must(err)
	return g
}
