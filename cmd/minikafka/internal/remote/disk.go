package remote

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/disk"
)

// maxListedPartitions keeps the table to a screen or two. The JSON has them all.
const maxListedPartitions = 30

type diskCommand struct{ apiFlags }

// Run prints the topics, their largest partitions and the nodes.
func (c *diskCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, get("/v1/disk"), printDisk)
}

func printDisk(p *console.Printer, r *api.DiskReport) {
	if len(r.Topics) == 0 {
		p.Linef("There are no topics yet.")
	} else {
		p.Row("TOPIC", "SIZE", "AWAITING UNLINK", "PARTITIONS", "SKEW", "CAN GROW TO")
	}
	for _, t := range r.Topics {
		p.Row(t.Topic, disk.FormatCountedSize(t.SizeBytes, t.Incomplete),
			disk.FormatCountedSize(t.AwaitingUnlinkBytes, t.Incomplete),
			fmt.Sprint(len(t.Partitions)), fmt.Sprintf("%.2f", t.Skew), limit(t.MaxBytes))
	}
	if r.SizeBytes > 0 {
		p.Linef("")
		p.Row("PARTITION", "SIZE", "BY NODE")
		for _, t := range r.Topics {
			printPartitions(p, &t)
		}
	}
	p.Linef("")
	p.Row("NODE", "SIZE", "WITH .deleted", "LIMIT", "WHEN FULL", "FOLDER")
	for _, n := range r.Nodes {
		var folders []string
		for _, v := range n.Folders {
			folders = append(folders, fmt.Sprintf("%s (%s free)", v.Path, disk.FormatSize(v.FreeBytes)))
		}
		p.Row(fmt.Sprint(n.Node), disk.FormatSize(n.SizeBytes), disk.FormatSize(n.UsedBytes), limit(n.MaxBytes), n.FullPolicy,
			strings.Join(folders, ", "))
	}
	printSetAside(p, r.Nodes)
	printRemarks(p, r.Remarks)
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

func printPartitions(p *console.Printer, t *api.TopicDisk) {
	for i, partition := range t.Partitions {
		if partition.SizeBytes == 0 {
			return
		}
		if i == maxListedPartitions {
			p.Row(t.Topic+"-…", "", fmt.Sprintf("%d smaller ones are in --json", len(t.Partitions)-i))
			return
		}
		var replicas []string
		for _, r := range partition.Replicas {
			replicas = append(replicas, fmt.Sprintf("%d: %s", r.Node, disk.FormatSize(r.SizeBytes)))
		}
		p.Row(fmt.Sprint(t.Topic, "-", partition.Partition),
			disk.FormatCountedSize(partition.SizeBytes, partition.Incomplete),
			strings.Join(replicas, ", "))
	}
}

func limit(bytes int64) string {
	if bytes < 0 {
		return "no limit"
	}
	return disk.FormatSize(bytes)
}
