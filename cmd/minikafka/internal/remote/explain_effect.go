package remote

import (
	"maps"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/disk"
)

func printEffect(p *console.Printer, x *api.Explanation) {
	p.Linef("")
	printFreed(p, x)
	toRetention := ""
	if c := x.Effect.Compaction; c != nil {
		p.Linef("  %s", c)
		p.Linef("  %s", x.Effect.CompactionAdvice)
		toRetention = " to retention"
	}
	if c := x.Effect.Compression; c != nil {
		for _, advice := range c.Advice {
			p.Linef("  %s", advice)
		}
	}
	if x.Estimated {
		printGroupLosses(p, "  ", x.Effect.Losses, true)
	} else {
		for _, l := range x.Effect.Losses {
			p.Linef("  Group %q would lose %d unread records of %s-%d, from offset %d.",
				l.Group, l.Unread, x.Topic, l.Partition, l.FromOffset)
		}
	}
	if x.Effect.LossesUnknown {
		p.Linef("  It is unknown whether every group has read what would go.")
	} else if len(x.Effect.Losses) == 0 {
		p.Linef("  No group would lose unread records%s.", toRetention)
	}
}

func printFreed(p *console.Printer, x *api.Explanation) {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(x.Effect.With)) {
		pairs = append(pairs, key+"="+x.Effect.With[key])
	}
	with, freed := strings.Join(pairs, " "), x.Effect.FreedBytes
	switch {
	case freed < 0:
		p.Linef("With %s, it is unknown what the next check would free. Nothing was changed.", with)
	case x.Estimated:
		p.Linef("With %s, the next check would free ~%s, over all replicas. Nothing was changed.",
			with, disk.FormatSize(freed))
	default:
		p.Linef("With %s, the next check would free %s (%d bytes). Nothing was changed.", with, disk.FormatSize(freed), freed)
		for _, r := range x.Replicas {
			if r.DueBelowOffset > r.StartOffset {
				p.Linef("  %s-%d on node %d would lose offsets %d-%d (%s).",
					x.Topic, r.Partition, r.Node, r.StartOffset, r.DueBelowOffset-1, disk.FormatSize(r.DueBytes))
			}
		}
	}
}
