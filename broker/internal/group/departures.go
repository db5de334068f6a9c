package group

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

const (
	maxDeparturesKept = 20
	// left is the Why of a member that went of its own accord.
	left = "left"
)

// timeline is when things last happened to a member. It is for people, so it is not stored and decides nothing.
type timeline struct{ joinedAt, assignedAt, heardAt time.Time }

func newTimeline(now time.Time) timeline { return timeline{now, now, now} }

// Departure is the end of one member.
type Departure struct {
	MemberID, ClientID string
	JoinedAt, At       time.Time
	Why                string // Such as "left" or "sent no heartbeat for 45s".
}

func (g *group) noteDeparture(d Departure) {
	d.MemberID, d.ClientID = fmt.Sprintf("%.*s", maxCauseRunes, d.MemberID), fmt.Sprintf("%.*s", maxCauseRunes, d.ClientID)
	d.At = g.Clock.Now()
	if d.Why != left {
		g.Logger.Warn("evicted a member", "group", g.id, "member", d.MemberID, "client", d.ClientID, "cause", "it "+d.Why)
	}
	if len(g.departures) == maxDeparturesKept {
		g.departures = slices.Delete(g.departures, 0, 1)
	}
	g.departures = append(g.departures, d)
}

// Evict removes members as if their sessions had just expired. It passes over those that are gone already.
func (c *Coordinator) Evict(ctx context.Context, groupID string, memberIDs []string) error {
	return c.shards.Do(ctx, groupID, func(m *machine) error {
		g := m.find(groupID)
		if g == nil {
			return errGroupNotFound(groupID)
		}
		const why = "was evicted on request, as if its session had expired"
		cause, wanted := "", sortedSet(memberIDs)
		for _, member := range g.view().Members {
			if _, ok := slices.BinarySearch(wanted, member.ID); ok {
				g.membership.evictMember(member.ID, why)
				cause = "member " + member.ID + " " + why
			}
		}
		if cause != "" {
			g.membership.carryOnWithout(cause)
		}
		return nil
	})
}

// Rebalance starts a rebalance. It fails with UNKNOWN_MEMBER_ID if the group has no members.
func (c *Coordinator) Rebalance(ctx context.Context, groupID string) error {
	return c.shards.Do(ctx, groupID, func(m *machine) error {
		switch g := m.find(groupID); {
		case g == nil:
			return errGroupNotFound(groupID)
		case g.membership.isEmpty():
			return kerr.UnknownMemberID
		default:
			g.membership.forceRebalance("a rebalance was forced on request")
			return nil
		}
	})
}
