package remote

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/disk"
)

// printEstimate is for another cluster, where a topic may have thousands of partitions. It sums up the reasons, and
// then spells out the largest partition that has each.
func printEstimate(p *console.Printer, x *api.Explanation) {
	const maxDetailed = 3
	leaders := slices.DeleteFunc(slices.Clone(x.Replicas), func(r api.ReplicaExplanation) bool { return !r.Leader })
	slices.SortStableFunc(leaders, func(a, b api.ReplicaExplanation) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	p.Linef("Kafka does not show its segments, so they come from sizes, settings and times. ~ marks an estimate.")
	totals := totalsByReasons(leaders)
	if len(leaders) > 1 && len(totals) > 0 {
		p.Linef("")
		p.Row("WHY IT IS HERE", "SIZE OF ONE COPY", "PARTITIONS")
		for _, t := range totals {
			p.Row(t.reasons, "~"+disk.FormatSize(t.sizeBytes), fmt.Sprint(t.partitions))
		}
	}
	detailed := []int{0}
	for _, t := range totals {
		if !slices.Contains(detailed, t.first) && len(detailed) < maxDetailed {
			detailed = append(detailed, t.first)
		}
	}
	for _, i := range detailed {
		p.Linef("")
		printEstimatedLeader(p, x.Topic, &leaders[i])
	}
	if more := len(leaders) - len(detailed); more > 0 {
		p.Linef("")
		p.Linef("--partition N shows one of the other %d.", more)
	}
}

// reasonTotal is all that stays for some reasons.
type reasonTotal struct {
	reasons     string
	sizeBytes   int64
	partitions  int
	first, last int // The indexes of the leaders that have them.
}

func totalsByReasons(leaders []api.ReplicaExplanation) []*reasonTotal {
	totals := map[string]*reasonTotal{}
	for i, r := range leaders {
		for _, s := range r.Segments {
			if s.SizeBytes == 0 {
				continue
			}
			reasons := reasonsOf(&s)
			t := cmp.Or(totals[reasons], &reasonTotal{reasons: reasons, first: i, last: -1})
			if t.last != i {
				t.partitions++
			}
			t.sizeBytes, t.last, totals[reasons] = t.sizeBytes+s.SizeBytes, i, t
		}
	}
	return slices.SortedFunc(maps.Values(totals), func(a, b *reasonTotal) int {
		return cmp.Or(cmp.Compare(b.sizeBytes, a.sizeBytes), cmp.Compare(a.reasons, b.reasons))
	})
}

func printEstimatedLeader(p *console.Printer, topic string, r *api.ReplicaExplanation) {
	size := "size unknown"
	if r.SizeBytes >= 0 {
		size = marked(disk.FormatSize(r.SizeBytes), r.SizeEstimated)
	}
	p.Linef("%s-%d on node %s (leader): %s, log start %s, high watermark %s",
		topic, r.Partition, known(int64(r.Node)), size, orUnknown(r.StartOffset), orUnknown(r.HighWatermark))
	switch {
	case r.StartOffset >= 0 && r.StartOffset == r.HighWatermark:
		p.Linef("  It has no records.")
	case len(r.Segments) == 0:
		p.Linef("  Why its records stay is unknown.")
	default:
		p.Row("  OFFSETS", "SEGMENTS", "SIZE", "AGE", "WHY IT IS HERE", "NEXT")
		for _, s := range r.Segments {
			p.Row("  ~"+offsetsOf(&s), fmt.Sprint("~", s.Count), "~"+disk.FormatSize(s.SizeBytes), "~"+ageOf(&s),
				reasonsOf(&s), describeNextStep(&s, true))
		}
		printCauses(p, r.Segments)
	}
}

func orUnknown(n int64) string {
	if n < 0 {
		return "unknown"
	}
	return fmt.Sprint(n)
}
