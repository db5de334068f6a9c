//go:build unix && long

package ecosystem

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

func TestAStreamsGroupScalesOutAndInAndKeepsStandbys(t *testing.T) {
	t.Parallel()
	e := kit.Fresh(t, cluster.Options{Props: map[string]string{
		"auto.create.topics.enable":               "false",
		"group.streams.num.standby.replicas":      "1",
		"group.streams.min.heartbeat.interval.ms": "500",
		"group.streams.heartbeat.interval.ms":     "500",
	}})
	input, output, app := e.Topic(2, 1), e.Topic(1, 1), e.Name()
	start := func() *script.Process {
		return script.Start(e, nil, "kafka-run-class.sh testdata/WordCount.java %s %s %s %s %s streams", script.Bootstrap(e), app, t.TempDir(), input, output)
	}
	counts := func(p *script.Process, want ...string) {
		t.Helper()
		p.Until(func() error {
			var got []string
			for _, r := range script.Committed(e, output) {
				got = append(got, string(r.Key)+"="+string(r.Value))
			}
			return script.Differ("counts", script.Sorted(got), want...)
		})
	}
	settles := func(p *script.Process, want ...string) {
		t.Helper()
		count := func(list []kmsg.TaskIDs) (tasks int) {
			for _, ids := range list {
				tasks += len(ids.Partitions)
			}
			return tasks
		}
		p.Until(func() error {
			g := kit.Do[*kmsg.StreamsGroupDescribeResponse](e, 1, &kmsg.StreamsGroupDescribeRequest{Groups: []string{app}}).Groups[0]
			got := []string{g.State}
			for _, m := range g.Members {
				got = append(got, fmt.Sprint(count(m.Assignment.ActiveTasks), " active, ", count(m.Assignment.StandbyTasks), " standby"))
			}
			return script.Differ("group", got, want...)
		})
	}

	script.Fill(e, input, 0, "red green red")
	first := start()
	counts(first, "green=1", "red=1", "red=2")
	second := start()
	settles(second, "Stable", "2 active, 1 standby", "2 active, 1 standby")
	script.Fill(e, input, 1, "blue red")
	counts(second, "blue=1", "green=1", "red=1", "red=2", "red=3")
	script.Mentions(t, script.Run(e, "kafka-streams-groups.sh --describe --members --group %s", app), "ACTIVE", "STANDBY")

	first.Stop()
	settles(second, "Stable", "4 active, 0 standby")
	script.Fill(e, input, 0, "red blue green")
	counts(second, "blue=1", "blue=2", "green=1", "green=2", "red=1", "red=2", "red=3", "red=4")
	script.Mentions(t, script.Run(e, "kafka-streams-groups.sh --describe --group %s", app), input, app+"-counts-repartition")
	second.Stop()
	settles(second, "Empty")
	script.Mentions(t, script.Run(e, "kafka-streams-groups.sh --delete --group %s --delete-all-internal-topics", app), "successful")
}
