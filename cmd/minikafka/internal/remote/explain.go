package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
)

type explainCommand struct {
	Topic     string   `arg:"" optional:"" help:"The topic."`
	Group     string   `placeholder:"GROUP" help:"Say why this consumer group gets no records."`
	Partition []int32  `placeholder:"N" help:"Only this partition. Repeatable."`
	With      []string `sep:"none" placeholder:"KEY=VALUE" help:"Show what a setting would do; change nothing."`
	apiFlags
}

// Run prints each replica's segments, and then each reason in words.
func (c *explainCommand) Run(ctx context.Context) error {
	switch {
	case c.Group != "" && (c.Topic != "" || len(c.Partition)+len(c.With) > 0):
		return errors.New("explain takes either a topic or --group, and --partition and --with are for a topic")
	case c.Group != "":
		return show(ctx, &c.apiFlags, get(groupPath(c.Group, "explain")), printGroupExplanation)
	case c.Topic == "":
		return errors.New("explain needs a topic, or --group GROUP")
	}
	query := url.Values{"with": c.With}
	for _, index := range c.Partition {
		query.Add("partition", fmt.Sprint(index))
	}
	return show(ctx, &c.apiFlags, get(topicPath(c.Topic, "explain?"+query.Encode())), printExplanation)
}

func printExplanation(p *console.Printer, x *api.Explanation) {
	for i, r := range x.Replicas {
		if i > 0 {
			p.Linef("")
		}
		role := "follower"
		if r.Leader {
			role = "leader"
		}
		p.Linef("%s-%d on node %d (%s): %s, log start %d, high watermark %d, log end %d",
			x.Topic, r.Partition, r.Node, role, disk.FormatSize(r.SizeBytes), r.StartOffset, r.HighWatermark, r.EndOffset)
		if len(r.Segments) == 0 {
			p.Linef("  Nothing has been written to it.")
			continue
		}
		p.Row("  OFFSETS", "SIZE", "AGE", "WHY IT IS HERE", "NEXT")
		for _, s := range r.Segments {
			p.Row("  "+offsetsOf(&s), disk.FormatSize(s.SizeBytes), ageOf(&s), reasonsOf(&s), describeNextStep(&s))
		}
		printCauses(p, r.Segments)
	}
	if x.Effect != nil {
		printEffect(p, x)
	}
	printRemarks(p, x.Remarks)
}

// printCauses spells out the first of each run of segments that are kept for the same reasons, and the active one.
func printCauses(p *console.Printer, segments []api.Segment) {
	for i := 0; i < len(segments); {
		s, alike := &segments[i], 0
		for i++; i < len(segments) && !segments[i].Active && slices.Equal(segments[i].Reasons, s.Reasons); i++ {
			alike++
		}
		p.Linef("")
		if alike == 0 {
			p.Linef("  %s", offsetsOf(s))
		} else {
			p.Linef("  %s, and likewise the next %d", offsetsOf(s), alike)
		}
		for _, c := range s.Causes {
			p.Linef("    %s: %s.", c.Reason, c.Detail)
			if c.Sooner != "" {
				p.Linef("      Sooner: %s.", c.Sooner)
			}
		}
	}
}

func offsetsOf(s *api.Segment) string {
	text := fmt.Sprint(s.BaseOffset, "-")
	if s.NextOffset > s.BaseOffset {
		text += fmt.Sprint(s.NextOffset - 1)
	}
	if s.Active {
		text += " (active)"
	}
	return text
}

func ageOf(s *api.Segment) string {
	switch age := time.Duration(s.AgeMs) * time.Millisecond; {
	case s.SizeBytes == 0:
		return "-"
	case age < 0:
		return clock.Span(-age) + " ahead"
	default:
		return clock.Span(age)
	}
}

func reasonsOf(s *api.Segment) string {
	var codes []string
	for _, reason := range s.Reasons {
		codes = append(codes, string(reason))
	}
	return strings.Join(codes, ", ")
}

func describeNextStep(s *api.Segment) string {
	switch left := time.Until(s.By); {
	case s.Next == "":
		return "stays until something changes"
	case left <= 0:
		return string(s.Next) + " now"
	default:
		return fmt.Sprintf("%s within %s", s.Next, clock.Span(left))
	}
}

func printEffect(p *console.Printer, x *api.Explanation) {
	var with []string
	for _, key := range slices.Sorted(maps.Keys(x.Effect.With)) {
		with = append(with, key+"="+x.Effect.With[key])
	}
	p.Linef("")
	p.Linef("With %s, the next check would free %s (%d bytes). Nothing was changed.",
		strings.Join(with, " "), disk.FormatSize(x.Effect.FreedBytes), x.Effect.FreedBytes)
	for _, r := range x.Replicas {
		if r.DueBelowOffset > r.StartOffset {
			p.Linef("  %s-%d on node %d would lose offsets %d-%d (%s).",
				x.Topic, r.Partition, r.Node, r.StartOffset, r.DueBelowOffset-1, disk.FormatSize(r.DueBytes))
		}
	}
	toRetention := ""
	if x.Effect.Compaction != nil {
		p.Linef("  %s", x.Effect.Compaction)
		toRetention = " to retention"
	}
	for _, l := range x.Effect.Losses {
		p.Linef("  Group %q would lose %d unread records of %s-%d, from offset %d.",
			l.Group, l.Unread, x.Topic, l.Partition, l.FromOffset)
	}
	if len(x.Effect.Losses) == 0 {
		p.Linef("  No group would lose unread records%s.", toRetention)
	}
}
