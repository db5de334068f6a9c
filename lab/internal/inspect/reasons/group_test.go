package reasons

import (
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

var now = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

func ago(seconds int) time.Time { return now.Add(-time.Duration(seconds) * time.Second) }

// scene is a member that joined a minute ago, and has read and committed the ten records of its partition.
type scene struct {
	Facts
	member    *api.GroupMember
	partition *api.GroupPartition
	detail    *Partition
	conn      *activity.Connection
	read      *activity.Read
}

func healthy() *scene {
	s := &scene{Facts: Facts{
		Now: now, ID: "g", Topics: []string{"orders"},
		Group: &api.Group{
			ID: "g", State: stateStable, ProtocolType: "consumer", Assignor: "range", CaughtUp: true,
			Members: []api.GroupMember{{
				ID: "m", ClientID: "app", Host: "h", Topics: []string{"orders"}, Assigned: []api.TopicPartition{{Topic: "orders"}},
				JoinedAt: ago(60), AssignedAt: ago(60),
			}},
			Partitions: []api.GroupPartition{{
				Topic: "orders", Member: "m", ClientID: "app", Committed: new(int64(10)), CommittedAt: ago(50),
				StartOffset: new(int64(0)), HighWatermark: new(int64(10)),
			}},
		},
		Partitions: []Partition{{LastStable: 10, End: 10, MovedAt: ago(50)}},
		Connections: []activity.Connection{{
			Who: activity.Who{ClientID: "app", Host: "h"}, Open: true, LastFetchAt: now, WorkedAt: now,
			Reads: []activity.Read{{
				Topic: "orders", Offset: 10, SentUpTo: 10,
				FirstAt: ago(59), LastAt: now, AnsweredAt: ago(30), FirstSentAt: ago(59), LastSentAt: ago(55),
			}},
		}},
	}}
	s.member, s.partition, s.detail = &s.Group.Members[0], &s.Group.Partitions[0], &s.Partitions[0]
	s.conn, s.read = &s.Connections[0], &s.Connections[0].Reads[0]
	return s
}

// grow adds five records to the log.
func (s *scene) grow() {
	s.Group.CaughtUp, s.partition.HighWatermark = false, new(int64(15))
	s.detail.LastStable, s.detail.End, s.detail.Unread = 15, 15, 5
}

func (s *scene) send(secondsAgo int) {
	s.read.Offset, s.read.SentUpTo, s.read.LastSentAt = 15, 15, ago(secondsAgo)
}

func (s *scene) stopFetching(secondsAgo int) {
	s.conn.LastFetchAt, s.read.LastAt = ago(secondsAgo), ago(secondsAgo)
}

func (s *scene) depart(joinedAgo, leftAgo int) {
	s.Group.Departures = append(s.Group.Departures,
		api.Departure{Member: "old", ClientID: "app", JoinedAt: ago(joinedAgo), At: ago(leftAgo), Why: "left"})
}

func (s *scene) refuse(r activity.Refusal) { s.conn.Refusals = append(s.conn.Refusals, r) }

func (s *scene) missLeader(forSeconds int) {
	s.grow()
	s.conn.Groups = []string{"g"}
	s.refuse(activity.Refusal{API: "Fetch", Error: "FENCED_LEADER_EPOCH", Topic: "orders", Count: 9, Since: ago(forSeconds), At: now})
}

func TestAReasonNamesWhatTheLabDidToTheClient(t *testing.T) {
	shaken, reset := healthy(), healthy()
	shaken.Chaos = true
	shaken.missLeader(3)
	reset.Group = nil
	reset.refuse(activity.Refusal{API: "ConsumerGroupHeartbeat", Error: "GROUP_ID_NOT_FOUND", Group: "g", At: now})
	for want, s := range map[string]*scene{"chaos has moved a leader": shaken, "Start the consumer anew": reset} {
		if got := Group(&s.Facts); len(got) != 1 || !strings.Contains(got[0].Text, want) {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}

func TestEachRuleSpeaksOnlyOnItsEvidence(t *testing.T) {
	deniedRead := activity.Refusal{API: "Fetch", Error: "TOPIC_AUTHORIZATION_FAILED", Topic: "orders", At: ago(1)}
	refusedJoin := activity.Refusal{API: "JoinGroup", Error: "GROUP_MAX_SIZE_REACHED", Group: "g", At: ago(30)}
	for name, c := range map[string]struct {
		change func(*scene)
		want   string
	}{
		"all is read":                  {func(*scene) {}, "caught-up"},
		"records have only just come":  {func(s *scene) { s.grow() }, ""},
		"they came after a long pause": {func(s *scene) { s.grow(); s.send(4) }, ""},
		"they stay uncommitted":        {func(s *scene) { s.grow(); s.send(11) }, "not-committing"},
		"Streams commits less often":   {func(s *scene) { s.grow(); s.send(29); s.Group.Assignor = "stream" }, ""},
		"it reads on and never commits": {
			func(s *scene) { s.grow(); s.send(0); s.partition.Committed, s.partition.CommittedAt = nil, time.Time{} },
			"not-committing",
		},
		"its follower has fallen behind": {
			func(s *scene) { s.grow(); s.conn.Node, s.detail.OutOfSync = 2, []int32{2} }, "not-replicated",
		},
		"that follower has all there is": {func(s *scene) { s.conn.Node, s.detail.OutOfSync = 2, []int32{2} }, "caught-up"},
		"another has fallen behind":      {func(s *scene) { s.grow(); s.conn.Node, s.detail.OutOfSync = 2, []int32{3} }, ""},
		"its leader moved as its commits stalled": {
			func(s *scene) { s.missLeader(0); s.CommitsStalled = "the ISR is too small" }, "commit-refused",
		},
		"it has stopped fetching":       {func(s *scene) { s.stopFetching(6) }, "not-fetching"},
		"its fetch waits for long":      {func(s *scene) { s.stopFetching(30); s.conn.Fetching = true }, "caught-up"},
		"its broker does not answer us": {func(s *scene) { s.stopFetching(30); s.SomeUnseen = true }, "caught-up"},
		"it has only just been assigned": {
			func(s *scene) { s.Connections, s.member.AssignedAt = nil, ago(4) }, "caught-up",
		},
		"it has paused one partition": {func(s *scene) { s.grow(); s.read.LastAt = ago(13) }, "not-fetching"},
		"it works through what it has fetched": {
			func(s *scene) {
				s.grow()
				s.send(30)
				s.stopFetching(30)
				s.detail.MovedAt, s.partition.CommittedAt = ago(2), ago(2)
			}, "",
		},
		"it resumed from a commit":    {func(s *scene) { s.read.FirstOffset = 10 }, "caught-up"},
		"it committed where it began": {func(s *scene) { s.read.FirstOffset, s.detail.IsFirstCommit = 10, true }, "started-at-latest"},
		"it resumed from a first commit": {
			func(s *scene) { s.read.FirstOffset, s.detail.IsFirstCommit, s.detail.MovedAt = 10, true, ago(90) }, "caught-up",
		},
		"it seeks past the end":      {func(s *scene) { s.read.Offset, s.read.OutOfRange = 99, true }, "out-of-range"},
		"it may not read":            {func(s *scene) { s.refuse(deniedRead); s.stopFetching(30) }, "denied"},
		"its leader has just moved":  {func(s *scene) { s.missLeader(1) }, ""},
		"it never finds the new one": {func(s *scene) { s.missLeader(3) }, "fetch-refused"},
		"it may read since":          {func(s *scene) { s.refuse(deniedRead); s.read.AnsweredAt = now }, "caught-up"},
		"its twin was refused":       {func(s *scene) { s.refuse(refusedJoin) }, "join-refused"},
		"that was long ago":          {func(s *scene) { s.refuse(refusedJoin); s.conn.Refusals[0].At = ago(600) }, "caught-up"},
		"it keeps coming back":       {func(s *scene) { s.depart(99, 90); s.depart(89, 80); s.depart(79, 70) }, "frequent-rebalances"},
		"three members went off":     {func(s *scene) { s.depart(99, 90); s.depart(98, 80); s.depart(97, 70) }, "caught-up"},
		"it keeps resubscribing": {
			func(s *scene) {
				for i := range 4 {
					s.Group.Rebalances = append(s.Group.Rebalances, api.Rebalance{At: ago(9 - i), Cause: "member m changed"})
				}
			}, "frequent-rebalances",
		},
		"its pattern matches nothing": {
			func(s *scene) { s.member.Topics, s.member.Assigned, s.member.Pattern = nil, nil, "ord" }, "unknown-topic",
		},
	} {
		s := healthy()
		c.change(s)
		reasons := Group(&s.Facts)
		var codes []string
		for _, r := range reasons {
			codes = append(codes, string(r.Code))
			if strings.Contains(r.Text, "%!") {
				t.Errorf("%s: %s", name, r.Text)
			}
		}
		if got := strings.Join(codes, " "); got != c.want {
			t.Errorf("%s: got %v, want %q", name, reasons, c.want)
		}
	}
}
