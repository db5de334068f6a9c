package remote

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/disk"
)

func printRemarks(p *console.Printer, r api.Remarks) {
	const maxWarnings = 20
	if len(r.Warnings)+len(r.SilentNodes)+len(r.Unknown) > 0 || r.Sample != nil {
		p.Linef("")
	}
	if s := r.Sample; s != nil {
		p.Linef("Sample: %s in %s, %s from %d of the partitions.", english.Plural(int(s.Records), "record", ""),
			english.Plural(int(s.Batches), "batch", ""), disk.FormatSize(s.SizeBytes), s.Partitions)
	}
	for _, w := range r.Warnings[:min(len(r.Warnings), maxWarnings)] {
		p.Linef("Warning, %s: %s.", w.Topic, w.Message)
	}
	if len(r.Warnings) > maxWarnings {
		p.Linef("%d more warnings are in --json.", len(r.Warnings)-maxWarnings)
	}
	for _, id := range r.SilentNodes {
		p.Linef("Warning: node %d is stopped or did not answer, so its part is missing.", id)
	}
	for _, w := range r.Unknown {
		p.Linef("Unknown, %s%s: %s.", w.What, ofWhich(slices.Concat(w.Topics, w.Groups)), w.Why)
	}
}

// ofWhich names a few of some topics or groups.
func ofWhich(names []string) string {
	const most = 3
	switch {
	case len(names) == 0:
		return ""
	case len(names) <= most:
		return " of " + strings.Join(names, ", ")
	default:
		return fmt.Sprintf(" of %s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
}
