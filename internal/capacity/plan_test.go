package capacity

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

const mib = 1 << 20

var now = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

func settings(pairs ...string) *config.Topic {
	overrides, err := config.ParsePairs(pairs)
	if err != nil {
		panic(err)
	}
	return config.Defaults().Topic(overrides)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// daily is a log with a segment of 100 records and 1 MiB for each day. The newest was closed half a day ago.
func daily(days int) (o log.Outline) {
	for i := range days {
		newest := now.Add(-time.Duration(days-i)*day + day/2)
		o.Segments = append(o.Segments, log.SegmentOutline{
			BaseOffset: record.Offset(100 * i), NextOffset: record.Offset(100*i + 100), SizeBytes: mib,
			FirstTimestamp: newest.Add(-day).UnixMilli(), NewestTimestamp: newest.UnixMilli(),
		})
	}
	o.Offsets.HighWatermark = record.Offset(100 * days)
	return o
}

// add gives a planner a topic of one partition with two replicas, and a group at each of some offsets.
func add(p *Planner, name string, o log.Outline, c *config.Topic, offsets ...int64) {
	var commits []Commit
	for i, offset := range offsets {
		commits = append(commits, Commit{fmt.Sprint("g", i), name, 0, offset})
	}
	size := 2 * o.SizeBytes()
	p.Add(api.TopicDisk{Topic: name, SizeBytes: size, Partitions: []api.PartitionDisk{{SizeBytes: size}}}, c, commits,
		func(int32) (log.Outline, *Probe, bool) { return o, nil, true })
}

func steps(plan *api.Plan) string {
	var lines []string
	for _, s := range plan.Steps {
		value := fmt.Sprint(s.Value/mib, "MiB")
		if s.Key == "retention.ms" {
			value = api.Duration(time.Duration(s.Value) * time.Millisecond).String()
		}
		lines = append(lines, fmt.Sprint(s.Topic, " ", value, " frees ", s.FreedBytes/mib, " ", s.Losses))
	}
	return strings.Join(lines, "; ")
}

func TestAPlanTakesTheLeastThatIsEnoughAndUnreadRecordsLast(t *testing.T) {
	p := &Planner{Now: now}
	add(p, "read", daily(20), settings("retention.ms=-1"), 1650, 2000)
	add(p, "stalled", daily(40), settings("retention.ms=-1"), 0)
	for wanted, want := range map[int64]string{
		1:    "read 14d frees 12 []",
		13:   "read 10d frees 20 []",
		32:   "read 4d frees 32 []",
		34:   "read 4d frees 32 []; read 3d frees 2 [{g0 0 1650 50}]",
		60:   "read 4d frees 32 []; read 6h frees 8 [{g0 0 1650 350}]; stalled 30d frees 20 [{g0 0 0 1000}]",
		1000: "read 4d frees 32 []; read 6h frees 8 [{g0 0 1650 350}]; stalled 6h frees 80 [{g0 0 0 4000}]",
	} {
		equal(t, fmt.Sprint("to free ", wanted), steps(p.Plan(wanted*mib)), want)
	}
}

func TestALimitInSizeServesWhereOneInTimeCannotOrWouldCostRecords(t *testing.T) {
	stuck := daily(16)
	stuck.Segments[0].NewestTimestamp = now.AddDate(1, 0, 0).UnixMilli()
	p := &Planner{Now: now}
	add(p, "stuck", stuck, settings())
	equal(t, "behind a timestamp in the future", steps(p.Plan(16*mib)), "stuck 14MiB frees 18 []") // And then a week applies again.

	burst := daily(16)
	for i := range burst.Segments {
		burst.Segments[i].NewestTimestamp = now.Add(-2 * time.Hour).UnixMilli()
	}
	p = &Planner{Now: now}
	add(p, "burst", burst, settings(), 800)
	equal(t, "half read", steps(p.Plan(16*mib)), "burst 8MiB frees 16 []")
}

func TestWhatExpiresBeforeTheCommandIsRunCountsAsLost(t *testing.T) {
	o := daily(1)
	o.Segments[0].NewestTimestamp = now.Add(-2 * time.Hour).UnixMilli()
	o.Segments = append(o.Segments, log.SegmentOutline{
		BaseOffset: 100, NextOffset: 200, SizeBytes: 8 * mib, NewestTimestamp: now.Add(-55 * time.Minute).UnixMilli(),
	})
	o.Offsets.HighWatermark = 200
	p := &Planner{Now: now}
	add(p, "t", o, settings(), 100)
	equal(t, "the key", p.Plan(mib).Steps[0].Key, "retention.bytes")
}

func TestCommandsAreQuotedAndTheUndoRestoresWhatWasThere(t *testing.T) {
	p := &Planner{Now: now, Connection: []string{"--command-config", "my client.properties"}}
	add(p, "own", daily(20), settings("retention.ms=2592000000"))
	add(p, "inherited", daily(6), settings())
	const start = "kafka-configs.sh --command-config 'my client.properties' --alter --topic "
	plan := p.Plan(1000 * mib)
	equal(t, "the command", plan.Steps[0].Command, start+"own --add-config retention.ms=21600000")
	equal(t, "its undo", plan.Steps[0].Undo, start+"own --add-config retention.ms=2592000000")
	equal(t, "the other undo", plan.Steps[1].Undo, start+"inherited --delete-config retention.ms")
}

func TestAPlanLeavesStateAlone(t *testing.T) {
	all := map[string]*config.Topic{
		"__consumer_offsets": settings(), "both": settings("cleanup.policy=compact,delete"), "denied": nil,
		"held": settings(config.HoldKey + "=true"), "events": settings(),
	}
	var topics []api.TopicDisk
	for name := range all {
		topics = append(topics, api.TopicDisk{Topic: name, SizeBytes: 1})
	}
	names, leftOut := Candidates(topics, func(name string) *config.Topic { return all[name] })
	equal(t, "candidates", fmt.Sprint(names), "[events]")
	equal(t, "left out", len(leftOut), 4)
}
