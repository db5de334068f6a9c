package page

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
)

// settingRow is a value of a topic's key, and the nodes on which that is in force.
type settingRow struct {
	api.ConfigValue
	Nodes   []int32
	Differs bool // Other replicas have another value.
}

// replicaNodes are those that hold any partition of a topic, in order.
func replicaNodes(topic *metadata.Topic) (ids []int32) {
	for _, p := range orZero(topic).Partitions {
		ids = append(ids, p.Replicas...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// settingsOn gives each key a row for each value that it has on some nodes.
func settingsOn(report *api.ConfigReport, ids []int32) (rows []settingRow) {
	for _, n := range report.Nodes {
		if !slices.Contains(ids, n.Node) {
			continue
		}
		for _, v := range n.Values {
			i := slices.IndexFunc(rows, func(r settingRow) bool {
				return r.Key == v.Key && r.Value == v.Value && r.Setting.Source == v.Setting.Source
			})
			if i < 0 {
				i = len(rows)
				rows = append(rows, settingRow{ConfigValue: v})
			}
			rows[i].Nodes = append(rows[i].Nodes, n.Node)
		}
	}
	slices.SortStableFunc(rows, func(a, b settingRow) int { return strings.Compare(a.Key, b.Key) })
	for i := 1; i < len(rows); i++ {
		if rows[i].Key == rows[i-1].Key {
			rows[i].Differs, rows[i-1].Differs = true, true
		}
	}
	return rows
}

// isNotable reports whether someone chose the setting, or it decides what is kept.
func (s settingRow) isNotable() bool {
	return s.Differs || s.Setting.Source != "default" || slices.Contains([]string{
		"cleanup.policy", "min.insync.replicas", "retention.bytes", "retention.ms", "segment.bytes", "segment.ms",
	}, s.Key)
}

// inTopicUnit gives a broker's setting as the topic's key would take it.
func inTopicUnit(s api.Setting) string {
	for suffix, unit := range map[string]time.Duration{".hours": time.Hour, ".minutes": time.Minute} {
		if n, err := strconv.ParseInt(s.Value, 10, 64); err == nil && n > 0 && strings.HasSuffix(s.Key, suffix) {
			return strconv.FormatInt(n*unit.Milliseconds(), 10)
		}
	}
	return s.Value
}

const practicallyForever = 200 * 365 * 24 * time.Hour

// Meaning gives a time or a size in the units that people think in.
func (s settingRow) Meaning() string {
	n, err := strconv.ParseInt(s.Value, 10, 64)
	isTime := strings.HasSuffix(s.Key, ".ms")
	isSize := strings.HasSuffix(s.Key, ".bytes")
	switch {
	case err != nil || n == 0 || !isTime && !isSize:
		return ""
	case n < 0 || isTime && n > practicallyForever.Milliseconds():
		return "no limit"
	case isTime:
		return clock.Span(time.Duration(n) * time.Millisecond)
	}
	return disk.FormatSize(n)
}
