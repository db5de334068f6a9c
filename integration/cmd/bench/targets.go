//go:build unix

package main

import "fmt"

// A target says how many times better than a peer minikafka must be. Below 1, it says how close it must come.
type target struct {
	figure, peer string
	times        float64
}

// These are floors, set below what has been measured by the noise between runs.
var targets = []target{
	{"start on an empty folder, ms", "kafka", 230},
	{"start on an empty folder, ms", "kfake", 0.22},
	{"memory after that record, MiB", "kafka", 12},

	{figureProduce, "kafka", 2.8},
	{figureProduce, "kfake", 1.1},
	{"produce, 512 KiB batches, MiB/s", "kafka", 1.5},
	{"produce, zstd, uncompressed MiB/s", "kafka", 1.9},
	{figureSmall, "kafka", 2},
	{figureSmall, "kfake", 1},
	{figureFetch, "kafka", 1.4},
	{figureFetch, "kfake", 2},
	{figureMedian, "kafka", 3},
	{figureMedian, "kfake", 1},
	{figureTail, "kfake", 1},
	{"peak memory under load, MiB", "kafka", 20},

	{"create a topic until served, ms", "kafka", 40},
	{"topic, produce, consume in a new group, ms", "kafka", 10},
	{"idle CPU with 340 partitions, % of a core", "kafka", 100},
	{"compaction, MiB/s", "kafka", 3.5},

	{"3000 partitions: create, ms", "kafka", 300},
	{"3000 partitions: memory, MiB", "kafka", 15},
	{"3000 partitions: served after kill -9, ms", "kafka", 55},

	{"3 nodes: start, ms", "kafka", 170},
	{"3 nodes: memory after one record, MiB", "kafka", 12},
	{"3 nodes: idle CPU, % of a core", "kafka", 20},
	{"3 nodes: produce, RF 3, MiB/s", "kafka", 4},
	{"3 nodes: produce to fetch, p50, us", "kafka", 2.2},
	{"3 nodes: produce to fetch, p99, us", "kafka", 2},
	{"3 nodes: kill -9 a leader to next ack, worst of 3, ms", "kafka", 200},

	{figureProduceLines, "kcat", 1},
	{figureConsumeLines, "kcat", 1},
	{figureConsumeJSON, "kcat", 0.5},
	{figureProduceJSON, "kcat", 0.5},
	{figureFixtures, "kcat", 0.5},
	{figureDecode, "python", 1},

	{figureJoin, "kafka", 5},
	{figureTakeOver, "kafka", 5},
}

// printTargets compares the broker named minikafka with each peer that was measured beside it.
func printTargets(brokers []*broker) {
	met, measured := 0, 0
	for _, t := range targets {
		times, ok := timesBetter(t.figure, named(brokers, ours), named(brokers, t.peer))
		if !ok {
			continue
		}
		verdict := "SHORT"
		measured++
		if times >= t.times {
			verdict = "met"
			met++
		}
		fmt.Printf("%-5s  %s: %.3g times %s, target %g\n", verdict, t.figure, times, t.peer, t.times)
	}
	fmt.Printf("%d of %d targets met, and %d not measured\n", met, measured, len(targets)-measured)
}
