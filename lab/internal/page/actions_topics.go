package page

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/disk"
)

// settings reads KEY=VALUE pairs with spaces between them.
func (f *fields) settings() (words []string, settings map[string]string) {
	words = strings.Fields(f.Get("settings"))
	settings, err := config.ParsePairs(words)
	if err != nil {
		f.refuse("%v; write each setting as KEY=VALUE, with spaces between them", err)
	}
	return words, settings
}

func (s *site) createTopic(f *fields) action {
	words, settings := f.settings()
	t := api.Topic{
		Name: f.word("name"), Configs: settings,
		Partitions: orZero(number[int32](f, "partitions")), ReplicationFactor: orZero(number[int16](f, "replicas")),
	}
	return action{
		command: command("topic create", flag("partitions", f.word("partitions")),
			flag("replication-factor", f.word("replicas")), flags("config", words), operand(cmp.Or(t.Name, "NAME"))),
		run: func(ctx context.Context) (string, error) { return "created", s.Client.CreateTopic(ctx, t) },
	}
}

func (s *site) deleteTopic(f *fields) action {
	name := f.Get("topic")
	return action{
		command: command("topic delete", operand(name)),
		warn:    always(fmt.Sprintf("This deletes %s with all its records, for good.", name)),
		check:   func(context.Context) error { return s.Client.CheckDelete(name) },
		run:     func(ctx context.Context) (string, error) { return "deleted", s.Client.DeleteTopic(ctx, name) },
		next:    "/",
	}
}

func (s *site) alterTopic(f *fields) action {
	name := f.Get("topic")
	words, settings := f.settings()
	change := api.TopicChange{Set: settings, Unset: f.Values["unset"], Partitions: orZero(number[int32](f, "partitions"))}
	return action{
		command: command("topic alter", flag("partitions", f.word("partitions")), flags("config", words),
			flags("delete-config", change.Unset), operand(name)),
		warn: func(ctx context.Context) (string, error) {
			warning, err := s.previewRetention(ctx, name, change)
			return strings.TrimSpace(warning + when(change.Partitions > 0,
				"\nPartitions cannot be removed again, and most keys will go to another one than before.")), err
		},
		check: func(ctx context.Context) error { return s.Client.CheckAlter(ctx, name, change) },
		run:   func(ctx context.Context) (string, error) { return "changed", s.Client.AlterTopic(ctx, name, change) },
	}
}

// decidesRetention reports whether a change of a key can make retention delete records.
func decidesRetention(key string) bool {
	return strings.HasPrefix(key, "retention.") || key == "cleanup.policy"
}

// previewRetention says what explain --with finds for a change.
func (s *site) previewRetention(ctx context.Context, topic string, change api.TopicChange) (string, error) {
	with := map[string]string{}
	if slices.ContainsFunc(change.Unset, decidesRetention) {
		report, err := s.Inspector.Config(ctx, topic)
		if err != nil {
			return "", err
		}
		for _, row := range settingsOn(report, replicaNodes(s.Nodes.Metadata().Topics[topic])) {
			if slices.Contains(change.Unset, row.Key) && len(row.Overrides) > 0 {
				with[row.Key] = inTopicUnit(row.Overrides[0])
			}
		}
	}
	maps.Copy(with, change.Set)
	if !slices.ContainsFunc(slices.Collect(maps.Keys(with)), decidesRetention) {
		return "", nil
	}
	x, err := s.Inspector.Explain(ctx, topic, api.ExplainOptions{With: with})
	if err != nil {
		return "", err
	}
	var words []string
	for _, key := range slices.Sorted(maps.Keys(with)) {
		words = append(words, key+"="+with[key])
	}
	return command("explain", flags("with", words), operand(topic)) + "\n" + describeEffect(x), nil
}

func describeEffect(x *api.Explanation) string {
	const maxLines = 10
	var lines []string
	for _, loss := range x.Effect.Losses {
		lines = append(lines, fmt.Sprintf("Group %s has not read offsets %s of %s-%d, and never would.",
			loss.Group, offsets(loss.FromOffset, loss.FromOffset+loss.Unread), x.Topic, loss.Partition))
	}
	for _, r := range x.Replicas {
		if r.Leader && r.DueBelowOffset > r.StartOffset {
			lines = append(lines, fmt.Sprintf("%s-%d loses offsets %s.", x.Topic, r.Partition,
				offsets(r.StartOffset, r.DueBelowOffset)))
		}
	}
	if len(lines) > maxLines {
		lines = append(lines[:maxLines], fmt.Sprintf("And %d more like these.", len(lines)-maxLines))
	}
	first := "Retention would delete nothing at its next check."
	incomplete := len(x.SilentNodes) > 0
	if x.Effect.FreedBytes > 0 || incomplete {
		first = "What retention would delete at its next check: " +
			disk.FormatCountedSize(x.Effect.FreedBytes, incomplete) + "."
	}
	if x.Effect.Compaction != nil {
		first = x.Effect.Compaction.String() + "\n" + first
	}
	return strings.Join(append([]string{first}, lines...), "\n")
}
