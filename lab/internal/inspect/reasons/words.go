package reasons

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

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
