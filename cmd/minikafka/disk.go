package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/internal/measure"
	"github.com/minikafka/minikafka/lab"
)

// maxListedPartitions keeps the table to a screen or two. The JSON has them all.
const maxListedPartitions = 30

type diskCommand struct{ apiFlags }

// Run prints the topics, their largest partitions and the nodes.
func (c *diskCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, get("/v1/disk"), printDisk)
}

func printDisk(p *printer, r *lab.DiskReport) {
	if len(r.Topics) == 0 {
		p.linef("There are no topics yet.")
	} else {
		p.row("TOPIC", "SIZE", "AWAITING UNLINK", "PARTITIONS", "SKEW", "CAN GROW TO")
	}
	for _, t := range r.Topics {
		p.row(t.Topic, measure.CountedSize(t.SizeBytes, t.Incomplete),
			measure.CountedSize(t.AwaitingUnlinkBytes, t.Incomplete),
			fmt.Sprint(len(t.Partitions)), fmt.Sprintf("%.2f", t.Skew), limit(t.MaxBytes))
	}
	if r.SizeBytes > 0 {
		p.linef("")
		p.row("PARTITION", "SIZE", "BY NODE")
		for _, t := range r.Topics {
			printPartitions(p, &t)
		}
	}
	p.linef("")
	p.row("NODE", "SIZE", "WITH .deleted", "LIMIT", "WHEN FULL", "FOLDER")
	for _, n := range r.Nodes {
		var folders []string
		for _, v := range n.Folders {
			folders = append(folders, fmt.Sprintf("%s (%s free)", v.Path, measure.Size(v.FreeBytes)))
		}
		p.row(fmt.Sprint(n.Node), measure.Size(n.SizeBytes), measure.Size(n.UsedBytes), limit(n.MaxBytes), n.FullPolicy,
			strings.Join(folders, ", "))
	}
	printSetAside(p, r.Nodes)
	p.remarks(r.Remarks)
}

func printSetAside(p *printer, nodes []lab.NodeDisk) {
	if !slices.ContainsFunc(nodes, func(n lab.NodeDisk) bool { return len(n.SetAside) > 0 }) {
		return
	}
	p.linef("")
	p.row("NODE", "SIZE", "SET ASIDE")
	for _, n := range nodes {
		for _, folder := range n.SetAside {
			p.row(fmt.Sprint(n.Node), measure.Size(folder.SizeBytes), folder.Path)
		}
	}
	p.linef("These were set aside because the metadata does not know them, and are neither served nor deleted.")
	p.linef("Read one with minikafka import FOLDER --data NEW, or remove it by hand.")
}

func printPartitions(p *printer, t *lab.TopicDisk) {
	for i, partition := range t.Partitions {
		if partition.SizeBytes == 0 {
			return
		}
		if i == maxListedPartitions {
			p.row(t.Topic+"-…", "", fmt.Sprintf("%d smaller ones are in --json", len(t.Partitions)-i))
			return
		}
		var replicas []string
		for _, r := range partition.Replicas {
			replicas = append(replicas, fmt.Sprintf("%d: %s", r.Node, measure.Size(r.SizeBytes)))
		}
		p.row(fmt.Sprint(t.Topic, "-", partition.Partition), measure.CountedSize(partition.SizeBytes, partition.Incomplete),
			strings.Join(replicas, ", "))
	}
}

func limit(bytes int64) string {
	if bytes < 0 {
		return "no limit"
	}
	return measure.Size(bytes)
}
