//go:build unix && long

package tools

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

func TestConsumerGroupsShowsLagAndDeletesAnIdleGroup(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic, group := e.Topic(2, 1), e.Name()
	script.Fill(e, topic, 0, script.Numbers(0, 10)...)
	script.Fill(e, topic, 1, script.Numbers(0, 4)...)
	script.Commit(e, group, topic, 3, 4)

	listed := script.Table(script.Run(e, "kafka-consumer-groups.sh --list --state"), "GROUP", "STATE")
	script.Same(t, "list", script.Having(group, listed), group+" Empty")
	out := script.Run(e, "kafka-consumer-groups.sh --describe --group %s", group)
	script.Same(t, "lag", script.Table(out, "TOPIC", "PARTITION", "CURRENT-OFFSET", "LOG-END-OFFSET", "LAG"),
		topic+" 0 3 10 7", topic+" 1 4 4 0")

	script.Mentions(t, script.Run(e, "kafka-consumer-groups.sh --delete --group %s", group), "was successful")
	script.Same(t, "list after the deletion", script.Having(group, script.Lines(script.Run(e, "kafka-consumer-groups.sh --list"))))
}

func TestConsumerGroupsShowsTheMembersOfALiveGroup(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic, group := e.Topic(3, 1), e.Name()
	script.Fill(e, topic, 0, "joined")
	member := e.Client(kgo.ClientID("reader"), kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.Balancers(kgo.RangeBalancer()))
	kit.Must(t, member.PollFetches(e.Ctx).Err())
	id, _ := member.GroupMetadata()

	out := script.Run(e, "kafka-consumer-groups.sh --describe --members --group %s", group)
	script.Same(t, "members", script.Table(out, "CONSUMER-ID", "CLIENT-ID", "#PARTITIONS"), id+" reader 3")
	script.Mentions(t, out, "127.0.0.1")
	out = script.Run(e, "kafka-consumer-groups.sh --describe --state --group %s", group)
	script.Same(t, "state", script.Table(out, "(ID)", "ASSIGNMENT-STRATEGY", "STATE", "#MEMBERS"), "(1) range Stable 1")
}

func TestConsumerGroupsResetsOffsetsOnlyWithExecute(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic, group := e.Topic(1, 1), e.Name()
	script.Fill(e, topic, 0, script.Numbers(0, 10)...)
	script.Commit(e, group, topic, 8)

	for _, c := range []struct{ options, printed, stored string }{
		{"--to-earliest --dry-run", "0 0", "0 8"},
		{"--to-latest --execute", "0 10", "0 10"},
		{"--shift-by -4 --execute", "0 6", "0 6"},
	} {
		out := script.Run(e, "kafka-consumer-groups.sh --reset-offsets --group %s --topic %s %s", group, topic, c.options)
		script.Same(t, c.options+" prints", script.Table(out, "PARTITION", "NEW-OFFSET"), c.printed)
		script.Same(t, c.options+" stores", script.Offsets(e, group, topic), c.stored)
	}
	script.Same(t, "next record", script.Consume(e, 1, "--topic %s --group %s", topic, group), "6")
}
