package reasons

import (
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

func TestAHoldNamesATimerOnlyIfTheClientCannotHaveActedSooner(t *testing.T) {
	rebalancing := func(s *scene, silentFor int64) {
		s.Group.State, s.Group.Rebalances = "PreparingRebalance", []api.Rebalance{{At: ago(2)}}
		s.member.AwaitedTo, s.member.SinceHeartbeatMs = "rejoin", silentFor*1000
		s.member.SessionEndsAt = ago(int(silentFor) - 45)
	}
	sent := func(s *scene) {
		s.grow()
		s.detail.Lag, s.read.SentUpTo, s.read.LastSentAt = 5, 15, ago(3)
	}
	unseenTopic := func(s *scene) {
		s.Group, s.conn.Groups = nil, []string{"g"}
		s.conn.Refusals = []activity.Refusal{{API: "Metadata", Error: "UNKNOWN_TOPIC_OR_PARTITION", Topic: "orders", At: ago(4)}}
	}
	for name, c := range map[string]struct {
		change func(*scene)
		want   string
		since  time.Time
	}{
		"a healthy group":            {change: func(*scene) {}},
		"a member yet to hear":       {func(s *scene) { rebalancing(s, 3) }, "heartbeat.interval.ms", ago(2)},
		"a member that has heard":    {change: func(s *scene) { rebalancing(s, 1) }},
		"a dead member":              {func(s *scene) { rebalancing(s, 30) }, "session.timeout.ms", ago(30)},
		"the broker's own heartbeat": {change: func(s *scene) { rebalancing(s, 3); s.Group.Type = "consumer" }},
		"all sent, not committed":    {sent, "auto.commit.interval.ms", ago(3)},
		"a commit since":             {func(s *scene) { sent(s); s.detail.MovedAt = ago(1) }, "auto.commit.interval.ms", ago(1)},
		"Kafka Streams":              {func(s *scene) { sent(s); s.Group.Assignor = "stream" }, "commit.interval.ms", ago(3)},
		"records yet to be sent":     {change: func(s *scene) { sent(s); s.read.SentUpTo = 12 }},
		"a commit that is refused": {change: func(s *scene) {
			sent(s)
			s.conn.Refusals = []activity.Refusal{{API: "OffsetCommit", Error: "REQUEST_TIMED_OUT", At: ago(1)}}
		}},
		"a new partition": {
			change: func(s *scene) { s.partition.Member, s.partition.Committed = "", nil }, want: "metadata.max.age.ms",
		},
		"a partition being handed over": {change: func(s *scene) { s.partition.Member = "" }},
		"a topic made since it asked":   {change: unseenTopic, want: "metadata.max.age.ms"},
		"a topic that is still missing": {change: func(s *scene) { unseenTopic(s); s.Topics = nil }},
		"a topic that it has seen": {change: func(s *scene) {
			unseenTopic(s)
			s.conn.SucceededAt = map[string]time.Time{"Metadata": ago(1)}
		}},
	} {
		s := healthy()
		s.Group.Type = "classic"
		c.change(s)
		var settings []string
		var since time.Time
		for _, hold := range Holds(&s.Facts) {
			settings, since = append(settings, hold.Setting), hold.Since
		}
		if got := strings.Join(settings, " "); got != c.want || !since.Equal(c.since) {
			t.Errorf("%s: got %q since %v, want %q since %v", name, got, since, c.want, c.since)
		}
	}
}
