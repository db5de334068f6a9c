package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/lab/internal/inspect/reasons"
)

// Work is where one group stands.
type Work struct {
	api.Group
	Behind string // Why it is not caught up. It is empty if it is.
	// HasRecordsLeft is false for a group that is behind only since it waits for a topic, say.
	HasRecordsLeft bool
	// Connected says that one of its consumers has a connection open. A member may outlast its process by a session.
	Connected bool
}

// isAtWork leaves out a group that has only offsets, and one whose members have all left of their own accord.
func (w *Work) isAtWork() bool {
	crashed := len(w.Departures) > 0 && w.Departures[len(w.Departures)-1].Why != "left"
	return len(w.Members) > 0 || w.Connected || crashed
}

// Works measures every group at once: first all their offsets, and then the logs. So what one group has written before
// its commit is there for the next to be behind on.
func (in *Inspector) Works(ctx context.Context) ([]Work, error) {
	via, err := in.nodes.NewestBroker()
	if err != nil {
		return nil, err
	}
	answers, silent := askGroups.gather(ctx, in, via, struct{}{})
	if i := slices.IndexFunc(silent, via.View().IsLive); i >= 0 {
		return nil, fmt.Errorf("broker %d does not answer", silent[i])
	}
	connections := in.OpenConnections(ctx)
	var all []Work
	for _, m := range in.measure(ctx, via, scope{}, answers...) {
		w := Work{Group: m.Group, Behind: m.behind, Connected: isConnected(&m.Group, connections)}
		if len(m.Partitions) == 0 && m.ProtocolType != "consumer" && m.Type == "classic" {
			w.Behind = "" // Such as Connect's workers, who read no topic as a group.
		}
		w.HasRecordsLeft = m.hiddenOutput != "" || slices.ContainsFunc(m.details, func(p reasons.Partition) bool {
			return p.Lag > 0 || p.Unreplicated
		})
		all = append(all, w)
	}
	slices.SortFunc(all, func(a, b Work) int { return strings.Compare(a.ID, b.ID) })
	return all, nil
}

// OpenConnections are those of all clients, without their positions.
func (in *Inspector) OpenConnections(ctx context.Context) []activity.Connection {
	seen, _ := in.activity(ctx, nil)
	return slices.DeleteFunc(seen.Connections, func(c activity.Connection) bool { return !c.Open })
}

func isConnected(g *api.Group, open []activity.Connection) bool {
	return slices.ContainsFunc(open, func(c activity.Connection) bool {
		if !slices.Contains(c.Groups, activity.ClipName(g.ID)) {
			return false
		}
		isMember := slices.ContainsFunc(g.Members, func(m api.GroupMember) bool {
			return c.Who == activity.Who{ClientID: activity.ClipName(m.ClientID), Host: m.Host}
		})
		// A consumer that assigns itself partitions is no member. It differs from an admin tool by reading.
		return isMember || len(g.Members) == 0 && slices.ContainsFunc(open, func(other activity.Connection) bool {
			return other.Who == c.Who && other.Fetching
		})
	})
}

// whyNotIdle names the first group that is at work and not caught up. Both results are empty if there is none.
func (in *Inspector) whyNotIdle(ctx context.Context) (group, why string) {
	all, err := in.Works(ctx)
	if err != nil {
		return "", "the groups cannot be looked at: " + err.Error()
	}
	for _, w := range all {
		if w.isAtWork() && w.Behind != "" {
			return w.ID, fmt.Sprintf("group %q is not caught up: %s", w.ID, w.Behind)
		}
	}
	return "", ""
}

// OpenTransactions lists the transactional ids that have one.
func (in *Inspector) OpenTransactions(ctx context.Context) (ids []string) {
	via, err := in.nodes.NewestBroker()
	if err != nil || via.View().Topics[metadata.TransactionsTopic] == nil {
		return nil
	}
	for _, t := range unfinishedTransactions(ctx, via) {
		if t.TransactionState == "Ongoing" {
			ids = append(ids, t.TransactionalID)
		}
	}
	return ids
}
