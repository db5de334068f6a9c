package capacity

import (
	"fmt"
	"math"
	"testing"

	"github.com/minikafka/minikafka/api"
)

// growing is a replica on node 1 that holds some MiB, and gains 10 a day.
func growing(heldMiB int64, pairs ...string) Replica {
	return Replica{
		ReplicaDisk: api.ReplicaDisk{Node: 1, SizeBytes: heldMiB * mib}, Folder: "/data",
		Limits: LimitsOf(settings(append(pairs, "segment.bytes=2097152")...)), History: &History{BytesPerDay: 10 * mib},
	}
}

func node(id int32, host string, freeMiB int64) Node {
	volume := api.Volume{Path: "/data", FreeBytes: freeMiB * mib, TotalBytes: 1 << 40}
	return Node{api.NodeDisk{Node: id, MaxBytes: -1, Folders: []api.Volume{volume}}, host}
}

func report(nodes []Node, replicas ...Replica) *api.DiskReport {
	return Disk(nodes, []StoredTopic{{"t", [][]Replica{replicas}}})
}

func daysLeft(f *api.Forecast) float64 {
	if f.FullInMs < 0 {
		return -1
	}
	return math.Round(float64(f.FullInMs)/float64(day.Milliseconds())*100) / 100
}

func TestATopicLevelsOffAtItsLowerLimit(t *testing.T) {
	stuck, denied := growing(0), growing(0)
	stuck.History.Future, denied.Limits = true, nil
	for _, c := range []struct {
		replica Replica
		want    string
	}{
		{growing(0), "71"}, // Seven days, and half a segment.
		{growing(0, "retention.bytes=20971520"), "21"},
		{growing(0, "retention.ms=-1"), "never"},
		{stuck, "never"},
		{growing(0, "cleanup.policy=compact"), "unknown"},
		{denied, "unknown"},
	} {
		got := "unknown"
		if level := report(nil, c.replica).Topics[0].Outlook.LevelBytes; level != nil && *level < 0 {
			got = "never"
		} else if level != nil {
			got = fmt.Sprint(*level / mib)
		}
		equal(t, fmt.Sprintf("%+v", c.replica.Limits), got, c.want)
	}
}

func TestAVolumeFillsMoreSlowlyAsReplicasLevelOff(t *testing.T) {
	bounded, unbounded := growing(21), growing(0, "retention.ms=-1") // The first has five days to go.
	for _, c := range []struct {
		freeMiB  int64
		replicas []Replica
		want     float64
	}{
		{40, []Replica{bounded, unbounded}, 2},
		{150, []Replica{bounded, unbounded}, 10},
		{51, []Replica{bounded}, -1},
		{1, []Replica{growing(71)}, -1},
		{4000, []Replica{unbounded}, -1},
		{0, nil, 0},
	} {
		got := report([]Node{node(1, "a", c.freeMiB)}, c.replicas...).Nodes[0].Folders[0].Forecast
		equal(t, fmt.Sprint("days with ", c.freeMiB, " MiB free"), daysLeft(got), c.want)
	}
}

func TestNodesOnOneFilesystemFillItTogether(t *testing.T) {
	first, second := growing(0, "retention.ms=-1"), growing(0, "retention.ms=-1")
	second.Node = 2
	for host, want := range map[string]float64{"a": 50, "b": 100} {
		r := report([]Node{node(1, "a", 1000), node(2, host, 1001)}, first, second)
		equal(t, "with the second on "+host, daysLeft(r.Nodes[0].Folders[0].Forecast), want)
	}
}

func TestWhatIsUnknownIsNoZero(t *testing.T) {
	r := report([]Node{node(1, "a", 100)}, Replica{ReplicaDisk: api.ReplicaDisk{Node: 1, SizeBytes: 5}, Folder: "/data"})
	equal(t, "the outlook", r.Topics[0].Outlook, nil)
	equal(t, "the limit is unknown", r.Topics[0].LimitUnknown, true)
	equal(t, "the forecast is incomplete", r.Nodes[0].Folders[0].Forecast.Incomplete, true)
}

func TestASilentReplicaGrowsAsTheOthersDo(t *testing.T) {
	silent := Replica{ReplicaDisk: api.ReplicaDisk{Node: 2}, Silent: true}
	equal(t, "written a day", report(nil, silent, growing(0)).Topics[0].Outlook.WrittenPerDayBytes, 20*mib)
	equal(t, "with no other", report(nil, silent).Topics[0].Outlook, nil)
}

func TestGrowthIsThatOfTheLastDay(t *testing.T) {
	o := daily(10)
	equal(t, "half of the newest segment", HistoryOf(o, now).BytesPerDay, mib/2)
	equal(t, "after two quiet days", HistoryOf(o, now.Add(2*day)).BytesPerDay, 0)
	o = daily(1)
	o.Segments[0].FirstTimestamp, o.Segments[0].NewestTimestamp = now.Add(-day/4).UnixMilli(), now.UnixMilli()
	equal(t, "a topic of six hours", HistoryOf(o, now).BytesPerDay, 4*mib)
	equal(t, "all in the future", HistoryOf(o, now.Add(-day)), nil)
}
