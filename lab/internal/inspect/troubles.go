package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

// A report must stay short enough to read, so it has only this many of each kind of trouble.
const maxTroubles = 20

// Troubles gathers the warnings and refusals of a last while, or all for 0, the reasons of the stuck groups, and
// who wrote and read what.
func (in *Inspector) Troubles(ctx context.Context, since time.Duration) *api.Troubles {
	isRecent := func(at time.Time) bool { return since == 0 || time.Since(at) <= since }
	var warnings, refusals, groups []string
	for _, e := range in.Events(ctx) {
		if e.Warning && isRecent(e.At) {
			warnings = append(warnings, "warning: "+e.String())
		}
	}
	if trace, err := in.Trace(ctx, api.TraceFilter{Errors: true}); err == nil {
		for _, r := range trace.Requests {
			if isRecent(r.At) && !in.wasProbe(&r) {
				refusals = append(refusals, DescribeRefusal(&r))
				groups = append(groups, r.Groups...)
			}
		}
	}
	var text strings.Builder
	lines := slices.Concat(counted(warnings), counted(refusals), in.stuck(ctx, groups), in.traffic(ctx, isRecent))
	for _, line := range lines {
		text.WriteString(strings.Map(func(r rune) rune { // Clients choose their ids, and a report ends in a terminal.
			if unicode.IsControl(r) {
				return unicode.ReplacementChar
			}
			return r
		}, line) + "\n")
	}
	return &api.Troubles{Text: text.String()}
}

// wasProbe reports whether a request only found out that topics were missing, which exist by now.
func (in *Inspector) wasProbe(r *api.Request) bool {
	for _, p := range r.Partitions {
		harmless := p.Error == "" || activity.IsProbe(r.API, p.Error) && in.topicExists(p.Topic)
		if !harmless {
			return false
		}
	}
	return r.Fault == "" && len(r.Partitions) > 0 && r.Partitions[0].Error != ""
}

// DescribeRefusal is one line about a request that failed, or that a fault hit.
func DescribeRefusal(r *api.Request) string {
	request := fmt.Sprintf("the %s of client %q", r.API, r.ClientID)
	if len(r.Partitions) > 0 {
		request += " for " + r.Partitions[0].Topic
	} else if len(r.Groups) > 0 {
		request += fmt.Sprintf(" for group %q", r.Groups[0])
	}
	switch {
	case r.InjectedBy == string(activity.ByChaos):
		return fmt.Sprintf("refused: %s met chaos, and got %s", request, r.Error)
	case r.InjectedBy != "":
		return fmt.Sprintf("refused: %s met a fault, and got %s", request, r.Error)
	case r.Error == "" || r.Routine:
		return fmt.Sprintf("disturbed: %s met a fault: %s", request, r.Fault)
	}
	line := strings.TrimSuffix(fmt.Sprintf("refused: %s got %s: %s", request, r.Error, r.Message), ": ")
	if r.Remedy != "" {
		line = strings.TrimSuffix(line, ".") + ". " + r.Remedy + "."
	}
	return line
}

// counted keeps one of each line, with how often it came, and of those the last few.
func counted(lines []string) (kept []string) {
	times := map[string]int{}
	for _, line := range lines {
		times[line]++
		if times[line] == 1 {
			kept = append(kept, line)
		}
	}
	kept = kept[max(len(kept)-maxTroubles, 0):]
	for i, line := range kept {
		if times[line] > 1 {
			kept[i] += fmt.Sprintf(" (%d times)", times[line])
		}
	}
	return kept
}

// stuck explains the groups that are not caught up, and those that a refusal has named, which may not exist.
func (in *Inspector) stuck(ctx context.Context, ids []string) (lines []string) {
	if list, err := in.Groups(ctx); err == nil {
		for _, g := range list.Groups {
			if !g.CaughtUp || len(g.Members) > 0 {
				ids = append(ids, g.ID)
			}
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	for _, id := range ids[:min(len(ids), maxTroubles)] {
		explained, err := in.ExplainGroup(ctx, id)
		if err != nil {
			lines = append(lines, fmt.Sprintf("group %q: %v", id, err))
			continue
		}
		for _, r := range explained.Reasons {
			if r.Code != api.ReasonCaughtUp {
				lines = append(lines, fmt.Sprintf("group %q: %s: %s", id, r.Code, r.Text))
			}
		}
	}
	return lines
}
