package remote

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/reports"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
)

type explainCommand struct {
	Topic     string   `arg:"" optional:"" help:"The topic."`
	Group     string   `placeholder:"GROUP" help:"Say why this consumer group gets no records."`
	Partition []int32  `placeholder:"N" help:"Only this partition. Repeatable."`
	With      []string `sep:"none" placeholder:"KEY=VALUE" help:"Show what a setting would do; change nothing."`
	reportFlags
}

// Run prints each replica's segments, and then each reason in words.
func (c *explainCommand) Run(ctx context.Context) error {
	switch {
	case c.Group != "" && (c.Topic != "" || len(c.Partition)+len(c.With) > 0):
		return errors.New("explain takes either a topic or --group, and --partition and --with are for a topic")
	case c.Group != "" && c.Other.Given():
		return errors.New("explain --group needs what only our own broker sees; with --bootstrap-server, use group describe")
	case c.Group != "":
		return show(ctx, &c.apiFlags, get(groupPath(c.Group, "explain")), printGroupExplanation)
	case c.Topic == "":
		return errors.New("explain needs a topic, or --group GROUP")
	}
	query := url.Values{"with": c.With}
	for _, index := range c.Partition {
		query.Add("partition", fmt.Sprint(index))
	}
	read := func(r *reports.Reader) (*api.Explanation, error) {
		with, err := config.ParsePairs(c.With)
		if err != nil {
			return nil, fmt.Errorf("--with: %w", err)
		}
		return r.Explain(ctx, c.Topic, api.ExplainOptions{Partitions: c.Partition, With: with})
	}
	return showReport(ctx, &c.reportFlags, get(topicPath(c.Topic, "explain?"+query.Encode())), read, printExplanation)
}

func printExplanation(p *console.Printer, x *api.Explanation) {
	if x.Estimated {
		printEstimate(p, x)
	} else {
		printReplicas(p, x)
	}
	if x.Effect != nil {
		printEffect(p, x)
	}
	printRemarks(p, x.Remarks)
}

func printReplicas(p *console.Printer, x *api.Explanation) {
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
			p.Row("  "+offsetsOf(&s), disk.FormatSize(s.SizeBytes), ageOf(&s), reasonsOf(&s), describeNextStep(&s, false))
		}
		printCauses(p, r.Segments)
	}
}

// printCauses spells out the first of each run of segments that are kept for the same reasons, and the active one.
func printCauses(p *console.Printer, segments []api.Segment) {
	for i := 0; i < len(segments); {
		s, alike := &segments[i], 0
		for i++; i < len(segments) && !segments[i].Active && slices.Equal(segments[i].Reasons, s.Reasons); i++ {
			alike++
		}
		p.Linef("")
		switch {
		case s.Count > 1:
			p.Linef("  ~%s, by the first of its segments", offsetsOf(s))
		case alike == 0:
			p.Linef("  %s", marked(offsetsOf(s), s.Count > 0))
		default:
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

func describeNextStep(s *api.Segment, estimated bool) string {
	switch left := time.Until(s.By); {
	case s.Next == "":
		return "stays until something changes"
	case left <= 0:
		return string(s.Next) + " now"
	default:
		return fmt.Sprintf("%s within %s", s.Next, marked(clock.Span(left), estimated))
	}
}
