//go:build unix

package main

import "fmt"

// A target says how many times better than a peer minikafka must be. Below 1, it says how close it must come.
type target struct {
	figure, peer string
	times        float64
}

var targets = []target{
	{"start on an empty folder, ms", "kafka", 400},
	{"start on an empty folder, ms", "kfake", 0.5},
	{"start to first record read in a group, ms", "kfake", 0.7},
	{"memory after that record, MiB", "kfake", 0.5},
	{"restart, ms", "kfake", 0.5},

	{figureProduce, "kafka", 3.5},
	{figureProduce, "kfake", 1.3},
	{figureProduce, "limit", 0.8},
	{"produce, 512 KiB batches, MiB/s", "kafka", 1.8},
	{"produce, zstd, uncompressed MiB/s", "kafka", 2.5},
	{figureSmall, "kafka", 2.5},
	{figureSmall, "kfake", 1.5},
	{figureFetch, "kafka", 1.3},
	{figureFetch, "limit", 0.9},
	{figureMedian, "kafka", 6},
	{figureMedian, "kfake", 2},
	{figureTail, "kfake", 1.5},
	{"peak memory under load, MiB", "kafka", 40},

	{"create a topic until served, ms", "kafka", 40},
	{"topic, produce, consume in a new group, ms", "kafka", 10},
	{"idle CPU with 340 partitions, % of a core", "kafka", 100},
	{"compaction, MiB/s", "kafka", 6},

	{"3000 partitions: create, ms", "kafka", 300},
	{"3000 partitions: memory, MiB", "kafka", 22},
	{"3000 partitions: served after kill -9, ms", "kafka", 80},

	{"3 nodes: start, ms", "kafka", 250},
	{"3 nodes: memory after one record, MiB", "kafka", 20},
	{"3 nodes: idle CPU, % of a core", "kafka", 30},
	{"3 nodes: produce, RF 3, MiB/s", "kafka", 6},
	{"3 nodes: produce to fetch, p50, us", "kafka", 4},
	{"3 nodes: produce to fetch, p99, us", "kafka", 3},
	{"3 nodes: kill -9 a leader to next ack, worst of 3, ms", "kafka", 25},

	{figureProduceLines, "kcat", 1},
	{figureConsumeLines, "kcat", 1},
	{figureConsumeJSON, "kcat", 0.5},
	{figureProduceJSON, "kcat", 0.5},
	{figureFixtures, "kcat", 0.5},
	{figureDecode, "python", 1},

	{figureShare, "kafka", 3},
	{figureTransactions, "kafka", 3},
	{figureRebalance, "kafka", 5},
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
