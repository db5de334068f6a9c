//go:build unix

// Command bench measures brokers side by side on the same work, one after another, and prints a table.
//
//	go run ./integration/cmd/bench minikafka=/path/to/minikafka kafka=$KAFKA_HOME/bin/kafka-broker kfake=/path/to/kfaked
//
// Requests are encoded once and replayed, so the figures show the broker and not a client library.
// Repeated workloads report their best round, which lets a JVM warm up. Kafka runs with its stock JVM flags.
// The "limit" column is a server that only moves the same bytes between a socket and a file, inside this
// process. The "copier" column is that server in a process of its own.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/minikafka/minikafka/integration/cluster"
)

var rounds = flag.Int("rounds", 8, "rounds of each repeated workload")

// A suite fills in figures for one broker.
type suite struct {
	name    string
	run     func(b *broker)
	durable bool // It needs real files or real replicas, which kfake lacks.
}

var suites = []suite{
	{"start", start, false},
	{"data", data, false},
	{"admin", admin, false},
	{"cleaner", cleaner, true},
	{"scale", scale, true},
	{"cluster", replicated, true},
	{"sessions", sessions, false},
}

// extras have no targets, and run only when -only names them.
var extras = []suite{
	{"growth", growth, true},
	{"perftest", perfTest, true},
}

type broker struct {
	name, command string
	figures       map[string]float64
}

var order []string

func (b *broker) report(figure string, value float64) {
	if !slices.Contains(order, figure) {
		order = append(order, figure)
	}
	b.figures[figure] = value
	log.Printf("%s: %s = %.4g", b.name, figure, value)
}

func (b *broker) options(nodes int) cluster.Options {
	return cluster.Options{
		Nodes: nodes, Command: b.command,
		Props: map[string]string{"log.segment.delete.delay.ms": "0", "log.initial.task.delay.ms": "0"},
		Env: []string{
			"KAFKA_HEAP_OPTS=-Xmx1G -Xms1G",
			"KAFKA_JVM_PERFORMANCE_OPTS=-server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 " +
				"-XX:InitiatingHeapOccupancyPercent=35 -XX:+ExplicitGCInvokesConcurrent -XX:MaxInlineLevel=15",
		},
	}
}

func main() {
	if os.Getenv(copierVariable) != "" {
		const firstInherited = 3
		serveCopies(must(net.FileListener(os.NewFile(firstInherited, "listener"))))
		return
	}
	only := flag.String("only", "", "suites to run, as a regular expression: start, data, admin, cleaner, scale, cluster, sessions, growth, perftest")
	jsonPath := flag.String("json", "", "also write the figures to this file")
	flag.Parse()
	var brokers []*broker
	for _, arg := range flag.Args() {
		name, command, _ := strings.Cut(arg, "=")
		brokers = append(brokers, &broker{name, command, map[string]float64{}})
	}
	floor := &broker{name: "limit", figures: map[string]float64{}}
	apart := &broker{name: "copier", figures: map[string]float64{}}
	if *only != "" {
		suites = append(suites, extras...)
	}
	for _, s := range suites {
		if !regexp.MustCompile(*only).MatchString(s.name) {
			continue
		}
		for _, b := range brokers {
			if !s.durable || b.name != "kfake" {
				s.run(b)
			}
		}
		if s.name == "data" {
			limit(floor)
			copier(apart)
		}
	}
	brokers = append(brokers, floor, apart)
	printTable(brokers)
	all := map[string]map[string]float64{}
	for _, b := range brokers {
		all[b.name] = b.figures
	}
	printTargets(all)
	if *jsonPath != "" {
		check(os.WriteFile(*jsonPath, must(json.Marshal(all)), 0o644))
	}
}

func printTable(brokers []*broker) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, b := range brokers {
		fmt.Fprint(w, "\t", b.name)
	}
	for _, figure := range order {
		fmt.Fprint(w, "\n", figure)
		for _, b := range brokers {
			value, measured := b.figures[figure]
			switch {
			case !measured:
				fmt.Fprint(w, "\t-")
			case value >= 100:
				fmt.Fprintf(w, "\t%.0f", value)
			default:
				fmt.Fprintf(w, "\t%.3g", value)
			}
		}
	}
	fmt.Fprintln(w)
	check(w.Flush())
}

// check panics, so that deferred clean-up still stops the brokers.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[V any](v V, err error) V {
	check(err)
	return v
}
