package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/disk"
)

func (s *site) changeNode(f *fields) action {
	id := orZero(number[int32](f, "node"))
	verb := f.Get("verb")
	return action{
		command: command("node", quote(verb), fmt.Sprint(id)),
		run:     func(ctx context.Context) (string, error) { return "done", s.Nodes.Apply(ctx, id, verb, false) },
	}
}

func (s *site) advance(f *fields) action {
	d := f.duration("duration")
	warning := fmt.Sprintf("This ages the whole cluster by %v, and cannot be undone. In every topic, retention deletes "+
		"what is then too old. Committed offsets and open transactions may expire too.", d)
	if folder, kept := s.Nodes.Folder(); kept {
		warning += " The data is that in " + folder + "."
	}
	return action{
		command: command("advance", operand(f.word("duration"))),
		warn:    always(warning),
		check:   func(context.Context) error { return s.Nodes.Time().CheckAdvance(time.Duration(d)) },
		run: func(ctx context.Context) (string, error) {
			return summary(s.Nodes.Time().Advance(ctx, time.Duration(d)))
		},
	}
}

func (s *site) roll(f *fields) action {
	return action{
		command: command("roll", operand(f.Get("topic"))),
		run:     func(ctx context.Context) (string, error) { return summary(s.Nodes.Time().Roll(ctx, f.Get("topic"))) },
	}
}

func (s *site) compact(f *fields) action {
	return action{
		command: command("compact", operand(f.Get("topic"))),
		run:     func(ctx context.Context) (string, error) { return summary(s.Nodes.Time().Compact(ctx, f.Get("topic"))) },
	}
}

// summary says, for each topic, what became of how many segments. Those of all replicas are counted.
func summary(events []api.Event, err error) (string, error) {
	const maxLines = 12
	type kind struct{ topic, action string }
	type tally struct {
		segments  int
		sizeBytes int64
		nodes     map[int32]bool
	}
	var kinds []kind
	tallies := map[kind]*tally{}
	for _, e := range events {
		k := kind{e.Topic, e.Action}
		if tallies[k] == nil {
			kinds, tallies[k] = append(kinds, k), &tally{nodes: map[int32]bool{}}
		}
		t := tallies[k]
		t.segments, t.sizeBytes, t.nodes[e.Node] = t.segments+e.Segments, t.sizeBytes+e.SizeBytes, true
	}
	// What has lost records comes first.
	rank := func(k kind) int { return slices.Index([]string{"compacted", "deleted"}, k.action) }
	slices.SortStableFunc(kinds, func(a, b kind) int { return cmp.Or(rank(b)-rank(a), cmp.Compare(a.topic, b.topic)) })
	var lines []string
	for _, k := range kinds[:min(len(kinds), maxLines)] {
		t := tallies[k]
		lines = append(lines, fmt.Sprintf("%s: %s %s%s (%s%s)", k.topic, k.action, count(t.segments, "segment"),
			when(len(t.nodes) > 1, " on "+count(len(t.nodes), "node")), disk.FormatSize(t.sizeBytes),
			when(k.action == "compacted", " saved")))
	}
	if len(kinds) > maxLines {
		lines = append(lines, fmt.Sprintf("and %d more like these", len(kinds)-maxLines))
	}
	return cmp.Or(strings.Join(lines, "\n"), "no segment changed"), err
}
