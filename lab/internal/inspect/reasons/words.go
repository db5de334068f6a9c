package reasons

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

// Suggest returns a clause, to follow a name that nothing has, with the nearest that exist, if any is near.
func Suggest(name string, known []string) string {
	const maxSuggested, longest = 3, 256
	type candidate struct {
		name     string
		distance int
	}
	var near []candidate
	wanted, most := strings.ToLower(strings.TrimSpace(name)), max(len(name)/3, min(len(name)/2, 2))
	for _, other := range known {
		if other == name || len(name) > longest || max(len(other)-len(wanted), len(wanted)-len(other)) > most {
			continue
		}
		if distance := levenshtein.ComputeDistance(wanted, strings.ToLower(other)); distance <= most {
			near = append(near, candidate{other, distance})
		}
	}
	if len(near) == 0 {
		return ""
	}
	slices.SortFunc(near, func(a, b candidate) int { return cmp.Or(a.distance-b.distance, cmp.Compare(a.name, b.name)) })
	var names []string
	for _, c := range near[:min(len(near), maxSuggested)] {
		names = append(names, fmt.Sprintf("%q", c.name))
	}
	return " (did you mean " + strings.Join(names, " or ") + "?)"
}

// list joins the first few names.
func list(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func nameClient(who activity.Who) string { return fmt.Sprintf("%q at %s", who.ClientID, who.Host) }

func nameMember(m *api.GroupMember) string {
	return fmt.Sprintf("%s (member %q)", nameClient(whoIs(m)), activity.ClipName(m.ID))
}

func namePartition(p *api.GroupPartition) string { return fmt.Sprintf("%s-%d", p.Topic, p.Partition) }

func since(now, t time.Time) string { return clock.Span(max(now.Sub(t), 0)) }

// describeRefusal gives the error, the broker's own words for it, and the remedy.
func describeRefusal(r *activity.Refusal, now time.Time) string {
	text := fmt.Sprintf("%s %s ago", r.Error, since(now, r.At))
	if r.Injection != "" {
		return fmt.Sprintf("%s, from %s. %s.", text, r.Injection.Source(), activity.RemedyFor(r.Error, r.Injection))
	}
	if r.Message != "" && !strings.HasPrefix(r.Message, r.Error) {
		text += ": " + strings.TrimSuffix(r.Message, ".")
	}
	return text + ". " + cmp.Or(activity.Remedy(r.Error), "See minikafka trace --errors") + "."
}
