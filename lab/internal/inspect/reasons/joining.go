package reasons

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

// This file has the rules about clients that want to be in the group, whether or not they got in.

// clients visits them in a fixed order.
func (q *inquiry) clients() []activity.Who { return sortedClients(q.byClient) }

func sortedClients[V any](clients map[activity.Who]V) []activity.Who {
	return slices.SortedFunc(maps.Keys(clients), func(a, b activity.Who) int {
		return cmp.Or(cmp.Compare(a.ClientID, b.ClientID), cmp.Compare(a.Host, b.Host))
	})
}

func (q *inquiry) askedForGroup(c *activity.Connection) bool {
	return slices.Contains(c.Groups, activity.ClipName(q.ID))
}

// recentRefusals keeps the latest of each kind that some of a client's connections got.
func (q *inquiry) recentRefusals(who activity.Who, wanted func(*activity.Connection) bool) (found []activity.Refusal) {
	for _, c := range q.byClient[who] {
		for _, r := range c.Refusals {
			if !q.isRecent(r.At) || !wanted(c) {
				continue
			}
			switch i := slices.IndexFunc(found, func(other activity.Refusal) bool {
				return other.Error == r.Error && other.Group == r.Group && other.Topic == r.Topic &&
					(other.API == r.API || isJoin(&other) && isJoin(&r))
			}); {
			case i < 0:
				found = append(found, r)
			case r.At.After(found[i].At):
				found[i] = r
			}
		}
	}
	return found
}

func anyConnection(*activity.Connection) bool { return true }

func isJoin(r *activity.Refusal) bool {
	return slices.Contains([]string{"FindCoordinator", "JoinGroup", "SyncGroup"}, r.API) || joinsByHeartbeat(r)
}

func joinsByHeartbeat(r *activity.Refusal) bool { return strings.HasSuffix(r.API, "GroupHeartbeat") }

// refusesJoin leaves out the errors that are a step of the protocol.
func refusesJoin(r *activity.Refusal) bool {
	return isJoin(r) && (activity.Remedy(r.Error) != "" || r.Injection != "" && r.API != "FindCoordinator" ||
		joinsByHeartbeat(r) &&
			slices.Contains([]string{"UNSUPPORTED_VERSION", "INVALID_REQUEST", "GROUP_ID_NOT_FOUND"}, r.Error) ||
		strings.HasPrefix(r.Error, "STREAMS_"))
}

func isDenial(r *activity.Refusal) bool { return strings.HasSuffix(r.Error, "_AUTHORIZATION_FAILED") }

func (q *inquiry) checkRefusals() {
	for _, who := range q.clients() {
		for _, r := range q.recentRefusals(who, anyConnection) {
			if r.Group != activity.ClipName(q.ID) || q.gotPast(who, &r) {
				continue
			}
			switch {
			case !refusesJoin(&r):
			case r.Error == "GROUP_ID_NOT_FOUND" && r.Injection == "" && q.Group == nil:
				q.add(api.ReasonJoinRefused, "Client %s was a member, but the group is gone, as after minikafka reset or "+
					"snapshot load. It got %s %s ago, after which clients do not join again. Start the consumer anew, or "+
					"use reset --keep-topics, which keeps groups.", nameClient(who), r.Error, since(q.Now, r.At))
			default:
				q.add(api.ReasonJoinRefused, "Client %s was refused a place in the group with %s%s",
					nameClient(who), q.describeRefusal(&r), q.currentAssignor(&r))
			}
			if isDenial(&r) {
				q.add(api.ReasonDenied, "Client %s got %s", nameClient(who), describeRefusal(&r, q.Now))
			}
		}
	}
}

// gotPast reports that what was refused has worked since. A refusal of one client is not undone by the heartbeats of
// another with the same id, so a join must be a new one.
func (q *inquiry) gotPast(who activity.Who, r *activity.Refusal) bool {
	if q.Group == nil {
		return false
	}
	return !isJoin(r) && q.committedSince(r) ||
		slices.ContainsFunc(q.Group.Members, func(m api.GroupMember) bool {
			return whoIs(&m) == who && (m.JoinedAt.After(r.At) || (r.Injection != "" || isDenial(r)) && m.AssignedAt.After(r.At))
		}) ||
		slices.ContainsFunc(q.Group.Departures, func(d api.Departure) bool {
			return d.ClientID == who.ClientID && d.JoinedAt.After(r.At)
		})
}

func (q *inquiry) currentAssignor(r *activity.Refusal) string {
	if r.Error != "INCONSISTENT_GROUP_PROTOCOL" || len(q.members()) == 0 {
		return ""
	}
	return fmt.Sprintf(" The group uses %q.", activity.ClipName(q.Group.Assignor))
}

// checkAskers looks at clients that have looked for the group's coordinator. Some libraries do not join, or leave a
// topic out of their subscription, until they can see that topic.
func (q *inquiry) checkAskers() {
	for _, who := range q.clients() {
		connections := q.byClient[who]
		isMember := slices.ContainsFunc(q.members(), func(m api.GroupMember) bool { return whoIs(&m) == who })
		if !slices.ContainsFunc(connections, q.askedForGroup) || !isMember && len(q.members()) > 0 {
			continue
		}
		if problem, ok := unreachable(connections, q.Now); ok {
			q.add(problem.Code, "%s", problem.Text)
		}
		for _, r := range q.recentRefusals(who, func(c *activity.Connection) bool {
			return q.askedForGroup(c) && (c.Open || !isMember)
		}) {
			q.checkAskedTopic(who, &r)
		}
	}
}

func (q *inquiry) checkAskedTopic(who activity.Who, r *activity.Refusal) {
	subscribed := slices.ContainsFunc(q.members(), func(m api.GroupMember) bool {
		return slices.Contains(m.Topics, r.Topic)
	})
	used := slices.ContainsFunc(q.byClient[who], func(c *activity.Connection) bool {
		return len(c.WrittenTopics) > 0 || slices.Contains(c.ReadTopics, r.Topic)
	})
	switch {
	case r.API != "Metadata" || subscribed || used: // It may have been asking as a producer.
	case r.Error == "UNKNOWN_TOPIC_OR_PARTITION" && !q.topicExists(r.Topic):
		q.add(api.ReasonUnknownTopic, "Client %s asked for this group and for topic %q, so it probably subscribes to that. "+
			"There is no such topic%s. Correct the name, or create it with minikafka topic create.",
			nameClient(who), r.Topic, refusal.Suggest(r.Topic, q.Topics))
	case isDenial(r):
		q.add(api.ReasonDenied, "Client %s asked for this group and for topic %q, so it probably subscribes to that. "+
			"It got %s", nameClient(who), r.Topic, describeRefusal(r, q.Now))
	}
}

// checkAbsence is for a group that does not exist, unless a refused join has explained that.
func (q *inquiry) checkAbsence() {
	if q.counts[api.ReasonJoinRefused] > 0 {
		return
	}
	var askers, hints []string
	for _, who := range q.clients() {
		if slices.ContainsFunc(q.byClient[who], q.askedForGroup) {
			askers = append(askers, nameClient(who))
		} else if hint := q.hintAtStuckClient(who); hint != "" && len(hints) < 3 {
			hints = append(hints, hint)
		}
	}
	evidence := "no client has asked for it. Check the consumer's group.id and bootstrap.servers, and that it polls." +
		strings.Join(hints, "")
	if len(askers) > 0 {
		evidence = "client " + list(askers) + " looked for its coordinator, but is not a member. Check that the consumer " +
			"subscribes and polls. A group that was deleted, or whose offsets expired, is gone too."
	}
	q.add(api.ReasonNoSuchGroup, "There is no group %q%s: %s", q.ID, refusal.Suggest(q.ID, q.OtherGroups), evidence)
}

// hintAtStuckClient mentions a client that may never have come as far as naming its group.
func (q *inquiry) hintAtStuckClient(who activity.Who) string {
	client := describeClient(who, q.byClient[who], q.topicExists, q.Now)
	if len(client.Problems) > 0 && q.isRecent(client.LastSeenAt) {
		return " It may be this one: " + client.Problems[0].Text
	}
	for _, r := range q.recentRefusals(who, func(c *activity.Connection) bool { return c.Open }) {
		if r.API == "Metadata" && r.Error == "UNKNOWN_TOPIC_OR_PARTITION" && !q.topicExists(r.Topic) {
			return fmt.Sprintf(" Some clients join only once their topic exists, and client %s waits for topic %q%s.",
				nameClient(who), r.Topic, refusal.Suggest(r.Topic, q.Topics))
		}
	}
	return ""
}
