//go:build unix

package main

import (
	"fmt"
	"strings"
)

// A target says how many times better than a peer minikafka must be. Below 1, it says how close it must come.
type target struct {
	figure, peer string
	times        float64
}

var targets = []target{
	{"start on an empty folder, ms", "kafka", 250},
	{"start on an empty folder, ms", "kfake", 0.33},
	{"start to first record read in a group, ms", "kfake", 0.4},
	{"memory after that record, MiB", "kfake", 0.5},
	{"restart, ms", "kfake", 0.33},

	{figureProduce, "kafka", 3},
	{figureProduce, "kfake", 1},
	{figureProduce, "limit", 0.7},
	{"produce, 512 KiB batches, MiB/s", "kafka", 1.1},
	{"produce, zstd, uncompressed MiB/s", "kafka", 1.5},
	{figureSmall, "kafka", 2},
	{figureSmall, "kfake", 1},
	{figureFetch, "kafka", 1.1},
	{figureFetch, "limit", 0.8},
	{figureMedian, "kafka", 3},
	{figureMedian, "kfake", 1},
	{figureTail, "kfake", 1},
	{"peak memory under load, MiB", "kafka", 15},

	{"create a topic until served, ms", "kafka", 12},
	{"topic, produce, consume in a new group, ms", "kafka", 5},
	{"idle CPU with 340 partitions, % of a core", "kafka", 25},
	{"compaction, MiB/s", "kafka", 3},

	{"3000 partitions: create, ms", "kafka", 10},
	{"3000 partitions: memory, MiB", "kafka", 10},
	{"3000 partitions: served after kill -9, ms", "kafka", 20},

	{"3 nodes: start, ms", "kafka", 50},
	{"3 nodes: memory after one record, MiB", "kafka", 15},
	{"3 nodes: idle CPU, % of a core", "kafka", 10},
	{"3 nodes: produce, RF 3, MiB/s", "kafka", 4},
	{"3 nodes: produce to fetch, p50, us", "kafka", 2.5},
	{"3 nodes: produce to fetch, p99, us", "kafka", 2},
	{"3 nodes: kill -9 a leader to next ack, worst of 3, ms", "kafka", 8},
}

// printTargets compares the broker named minikafka with each peer that was measured in this run.
func printTargets(figures map[string]map[string]float64) {
	if figures["minikafka"] == nil {
		return
	}
	met := 0
	for _, t := range targets {
		ours, haveOurs := figures["minikafka"][t.figure]
		theirs, haveTheirs := figures[t.peer][t.figure]
		if !haveOurs || !haveTheirs {
			continue
		}
		verdict, times := "SHORT", theirs/ours
		if strings.HasSuffix(t.figure, "/s") {
			times = ours / theirs
		}
		if times >= t.times {
			verdict = "met"
			met++
		}
		fmt.Printf("%-5s  %s: %.3g times %s, target %g\n", verdict, t.figure, times, t.peer, t.times)
	}
	fmt.Printf("%d of %d targets met\n", met, len(targets))
}
