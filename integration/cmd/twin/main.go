//go:build unix

// Command twin sends the same random requests to $BROKER and to Apache Kafka, and prints where the answers differ.
//
//	BROKER=/path/to/minikafka go run ./integration/cmd/twin -histories 200
//	BROKER=/path/to/minikafka go run ./integration/cmd/twin -seed 17 -histories 1 -v
//
// A history has topics, groups and transactional ids of its own. It ends early once a request that changes state was
// answered differently. BROKER=$KAFKA_HOME/bin/kafka-broker shows how much of a result is Kafka's own timing.
// A history with an unexplained difference keeps its requests and both brokers' logs and folders, and prints "kept PATH".
package main

import (
	"flag"
	"fmt"
	"os"
)

var settings = map[string]string{
	"authorizer.class.name":                  "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
	"allow.everyone.if.no.acl.found":         "true",
	"group.consumer.session.timeout.ms":      "600000", // Our members must outlast Kafka's restart.
	"group.consumer.max.session.timeout.ms":  "600000",
	"group.consumer.heartbeat.interval.ms":   "5000", // Unless they are set, ours are shorter.
	"group.share.heartbeat.interval.ms":      "5000",
	"group.streams.heartbeat.interval.ms":    "5000",
	"auto.create.topics.enable":              "false",
	"group.consumer.assignment.interval.ms":  "0",
	"group.consumer.assignor.offload.enable": "false",
	"log.retention.check.interval.ms":        "86400000",
	"log.initial.task.delay.ms":              "86400000",
	"log.cleaner.backoff.ms":                 "86400000",
	"log.index.size.max.bytes":               "4096",
}

func main() {
	var t twins
	first := flag.Uint64("seed", 1, "the first history")
	histories := flag.Uint64("histories", 100, "how many")
	flag.IntVar(&t.steps, "steps", 80, "requests in each")
	flag.Uint64Var(&t.restartEvery, "restart-every", 50, "restart both brokers in the middle of every Nth history")
	flag.BoolVar(&t.verbose, "v", false, "print every request and answer")
	flag.Parse()

	report, unexplained := t.run(os.Getenv("BROKER"), *first, *histories)
	fmt.Print(report)
	if unexplained > 0 {
		os.Exit(1)
	}
}
