package remote

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/reports"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
)

// These keep the report to a screen or two. The JSON has everything.
const (
	maxListedTopics          = 30
	maxListedGrowth          = 10
	maxListedPartitions      = 30
	maxListedOtherPartitions = 10
)

type diskCommand struct {
	Free *string `placeholder:"SIZE" help:"Print the commands that would free this much, such as 50GiB. Run nothing."`
	reportFlags
}

// Run prints the topics, the largest partitions and the nodes, or else a plan.
func (c *diskCommand) Run(ctx context.Context) error {
	path, render, freeBytes := "/v1/disk", printDisk, int64(0)
	if c.Free != nil {
		size, err := humanize.ParseBytes(strings.TrimSpace(*c.Free))
		if err != nil || size == 0 || size > math.MaxInt64 || strings.Contains(*c.Free, ",") { // 1,5 would pass for 15.
			return fmt.Errorf("--free takes a size above 0, such as 50GiB, 1.5TiB or 500MB, not %q", *c.Free)
		}
		path, render, freeBytes = fmt.Sprint(path, "?free=", size), printPlan, int64(size)
	}
	return showReport(ctx, &c.reportFlags, get(path),
		func(r *reports.Reader) (*api.DiskReport, error) { return r.Disk(ctx, freeBytes) }, render)
}

func printDisk(p *console.Printer, r *api.DiskReport) {
	printTopicSizes(p, r)
	if r.SizeBytes > 0 {
		p.Linef("")
		printGrowth(p, r.Topics)
		p.Linef("")
		printPartitions(p, r)
	}
	if len(r.Nodes) > 0 {
		p.Linef("")
		printNodeSizes(p, r)
	}
	if r.SizeBytes > 0 {
		p.Linef("")
		p.Linef("~ marks an estimate, which takes writes to go on as in the last day.")
	}
	printSetAside(p, r.Nodes)
	printRemarks(p, r.Remarks)
}

// ownOnly is a row, less the cells from one index up to another if the report is of another cluster, which lacks them.
func ownOnly(r *api.DiskReport, from, to int, cells ...string) []string {
	if r.OtherCluster {
		return slices.Delete(cells, from, to)
	}
	return cells
}

func printTopicSizes(p *console.Printer, r *api.DiskReport) {
	if len(r.Topics) == 0 {
		p.Linef("%s", noTopics(r.OtherCluster, "There are no topics yet."))
		return
	}
	p.Row(ownOnly(r, 2, 3, "TOPIC", "SIZE", "AWAITING UNLINK", "PARTITIONS", "SKEW", "CAN GROW TO")...)
	for _, t := range r.Topics[:min(len(r.Topics), maxListedTopics)] {
		skew, most := fmt.Sprintf("%.2f", t.Skew), limit(t.MaxBytes)
		if t.Incomplete { // A partition that lacks a replica would seem smaller than the others.
			skew = "unknown"
		}
		if t.LimitUnknown {
			most = "unknown"
		}
		p.Row(ownOnly(r, 2, 3, t.Topic, disk.FormatCountedSize(t.SizeBytes, t.Incomplete),
			disk.FormatCountedSize(t.AwaitingUnlinkBytes, t.Incomplete), fmt.Sprint(len(t.Partitions)), skew, most)...)
	}
	if more := len(r.Topics) - maxListedTopics; more > 0 {
		p.Linef("%d smaller topics are in --json.", more)
	}
}

func noTopics(otherCluster bool, own string) string {
	if otherCluster {
		return "There are no topics that the user may describe."
	}
	return own
}

// printGrowth lists the topics that are written fastest, which need not be the largest yet.
func printGrowth(p *console.Printer, topics []api.TopicDisk) {
	perDay := func(t api.TopicDisk) int64 { return cmp.Or(t.Outlook, &api.Outlook{}).WrittenPerDayBytes }
	topics = slices.DeleteFunc(slices.Clone(topics), func(t api.TopicDisk) bool { return t.SizeBytes == 0 })
	slices.SortStableFunc(topics, func(a, b api.TopicDisk) int { return cmp.Compare(perDay(b), perDay(a)) })
	p.Row("TOPIC", "WRITTEN A DAY", "LEVELS OFF AT", "ONE COPY")
	for _, t := range topics[:min(len(topics), maxListedGrowth)] {
		written, level := describeOutlook(t.Outlook)
		p.Row(t.Topic, written, level, disk.FormatCountedSize(t.OneCopyBytes, t.Incomplete))
	}
	if len(topics) > maxListedGrowth {
		p.Linef("%d more are in --json.", len(topics)-maxListedGrowth)
	}
}

func describeOutlook(o *api.Outlook) (written, level string) {
	if o == nil {
		return "unknown", "unknown"
	}
	written = marked(disk.FormatSize(o.WrittenPerDayBytes), o.WrittenPerDayBytes > 0)
	switch {
	case o.LevelBytes == nil:
		return written, "unknown"
	case *o.LevelBytes < 0:
		return written, "never"
	default:
		return written, marked(disk.FormatSize(*o.LevelBytes), *o.LevelBytes > 0)
	}
}

// printPartitions lists the largest of the whole cluster.
func printPartitions(p *console.Printer, r *api.DiskReport) {
	type named struct {
		topic string
		api.PartitionDisk
	}
	var all []named
	for _, t := range r.Topics {
		for _, partition := range t.Partitions {
			if partition.SizeBytes > 0 {
				all = append(all, named{t.Topic, partition})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b named) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	most := maxListedPartitions
	if r.OtherCluster {
		most = maxListedOtherPartitions
	}
	p.Row("PARTITION", "SIZE", "BY NODE")
	for _, partition := range all[:min(len(all), most)] {
		var replicas []string
		for _, replica := range partition.Replicas {
			replicas = append(replicas, fmt.Sprintf("%d: %s", replica.Node, disk.FormatSize(replica.SizeBytes)))
		}
		p.Row(fmt.Sprint(partition.topic, "-", partition.Partition),
			disk.FormatCountedSize(partition.SizeBytes, partition.Incomplete), strings.Join(replicas, ", "))
	}
	if len(all) > most {
		p.Linef("%d smaller ones are in --json.", len(all)-most)
	}
}

func printNodeSizes(p *console.Printer, r *api.DiskReport) {
	p.Row(ownOnly(r, 2, 5, "NODE", "SIZE", "WITH .deleted", "LIMIT", "WHEN FULL", "FOLDER")...)
	for _, n := range r.Nodes {
		var folders []string
		for _, v := range n.Folders {
			if v.Forecast == nil {
				folders = append(folders, v.Path+" (free space unknown)")
				continue
			}
			free := disk.FormatSize(v.FreeBytes)
			folders = append(folders, fmt.Sprintf("%s (%s free, %s)", v.Path, free, whenFull(v.Forecast)))
		}
		most := limit(n.MaxBytes)
		if n.Forecast != nil {
			most += " (" + whenFull(n.Forecast) + ")"
		}
		p.Row(ownOnly(r, 2, 5, fmt.Sprint(n.Node), disk.FormatSize(n.SizeBytes), disk.FormatSize(n.UsedBytes), most,
			n.FullPolicy, strings.Join(folders, ", "))...)
	}
}

func whenFull(f *api.Forecast) string {
	switch {
	case f.FullInMs == 0:
		return "full now"
	case f.FullInMs < 0 && f.Incomplete:
		return "unknown when full"
	case f.FullInMs < 0:
		return "not full within ~1 year"
	}
	text := fmt.Sprintf("grows ~%s a day, full in ~%s", disk.FormatSize(f.GrowthPerDayBytes),
		clock.Span(time.Duration(f.FullInMs)*time.Millisecond))
	if f.Incomplete {
		text += " by the topics that are known"
	}
	return text
}

func printSetAside(p *console.Printer, nodes []api.NodeDisk) {
	if !slices.ContainsFunc(nodes, func(n api.NodeDisk) bool { return len(n.SetAside) > 0 }) {
		return
	}
	p.Linef("")
	p.Row("NODE", "SIZE", "SET ASIDE")
	for _, n := range nodes {
		for _, folder := range n.SetAside {
			p.Row(fmt.Sprint(n.Node), disk.FormatSize(folder.SizeBytes), folder.Path)
		}
	}
	p.Linef("These were set aside because the metadata does not know them, and are neither served nor deleted.")
	p.Linef("Read one with minikafka import FOLDER --data NEW, or remove it by hand.")
}

func limit(bytes int64) string {
	if bytes < 0 {
		return "no limit"
	}
	return disk.FormatSize(bytes)
}
