package remote

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/disk"
)

func printPlan(p *console.Printer, r *api.DiskReport) {
	plan := r.Plan
	wanted, freed := disk.FormatSize(plan.WantedBytes), marked(disk.FormatSize(plan.FreedBytes), plan.Estimated)
	switch {
	case len(plan.Steps) == 0 && r.Incomplete:
		p.Linef("No plan could be made, since sizes are unknown.")
	case len(plan.Steps) == 0:
		p.Linef("No change to retention was found that frees anything. All topics hold %s.", disk.FormatSize(r.SizeBytes))
	case plan.FreedBytes < plan.WantedBytes:
		p.Linef("These commands would free only %s of the %s wanted. Nothing was run.", freed, wanted)
	default:
		p.Linef("These commands would free %s, for the %s wanted. Nothing was run.", freed, wanted)
	}
	for i, step := range plan.Steps {
		p.Linef("")
		printStep(p, i+1, &step, plan.Estimated)
	}
	if len(plan.Steps) > 0 {
		p.Linef("")
		p.Linef("Sizes count all replicas. The space returns after the next retention check and file.delete.delay.ms.")
		p.Linef("Run these now, and undo them once there is room: until then they go on deleting, read or not.")
		p.Linef("An undo brings back the setting, and never the records. Readers that commit no offsets were not seen.")
	}
	printLeftOut(p, plan)
	printRemarks(p, r.Remarks)
}

func printStep(p *console.Printer, number int, step *api.PlanStep, estimated bool) {
	keep := disk.FormatSize(step.Value) + " a partition"
	if step.Key == "retention.ms" {
		keep = api.Duration(time.Duration(step.Value) * time.Millisecond).String()
	}
	p.Linef("%d. %s: keep %s. Frees %s.", number, step.Topic, keep, marked(disk.FormatSize(step.FreedBytes), estimated))
	cost := fmt.Sprintf("its oldest %s records.", marked(humanize.Comma(step.Records), estimated))
	switch {
	case step.LossesUnknown:
		cost += " It is unknown whether every group has read them."
	case len(step.Losses) == 0:
		cost += " No group would lose unread records."
	}
	p.Linef("   Cost: %s", cost)
	printGroupLosses(p, "         ", step.Losses, estimated)
	p.Linef("   Run:  %s", step.Command)
	p.Linef("   Undo: %s", step.Undo)
}

// printGroupLosses has a line for each group, over all partitions.
func printGroupLosses(p *console.Printer, indent string, losses []api.Loss, estimated bool) {
	unread, verb := map[string]int64{}, "would lose"
	for _, l := range losses {
		unread[l.Group] += l.Unread
	}
	if estimated {
		verb = "could lose up to"
	}
	for _, group := range slices.Sorted(maps.Keys(unread)) {
		p.Linef("%sGroup %q %s %s unread records.", indent, group, verb, humanize.Comma(unread[group]))
	}
}

// printLeftOut names the topics that would have mattered: those with a twentieth of what the plan frees.
func printLeftOut(p *console.Printer, plan *api.Plan) {
	const most = 5
	for i, left := range plan.LeftOut[:min(len(plan.LeftOut), most)] {
		if left.SizeBytes < plan.FreedBytes/20 {
			return
		}
		if i == 0 {
			p.Linef("")
		}
		p.Linef("Left alone, %s (%s): %s.", left.Topic, disk.FormatSize(left.SizeBytes), left.Why)
	}
}

// marked puts the sign of an estimate before a figure.
func marked(figure string, estimated bool) string {
	if estimated {
		return "~" + figure
	}
	return figure
}
