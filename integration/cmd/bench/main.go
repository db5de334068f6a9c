//go:build unix

// Command bench measures brokers side by side on the same work, one after another, and prints a table.
//
//	go run ./integration/cmd/bench minikafka=/path/to/minikafka kafka=$KAFKA_HOME/bin/kafka-broker kfake=/path/to/kfaked
//
// Requests are encoded once and replayed, so the figures show the broker and not a client library.
// Repeated workloads report their best round, which lets a JVM warm up. Kafka runs with its stock JVM flags.
// The "limit" column is a server that only moves the same bytes between a socket and a file, inside this
// process. The "copier" column is that server in a process of its own.
//
// Any other name adds a column too, so before=/path/to/older/minikafka pairs two builds. Each figure is the median of
// several runs. docs/reference/performance.md has the method.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/integration/cluster"
)

var (
	only = flag.String("only", "start|data|admin|cleaner|scale|cluster|replicated|failover|sessions|groups|changes",
		"the suites to run, as a regular expression; suites, records, foreign, growth, state and perftest run only if named")
	runs     = flag.Int("runs", 3, "runs of each suite, of which the table gives the median and the range")
	once     = flag.String("once", "", "a slow broker, such as kafka, that takes part in the first run only")
	rounds   = flag.Int("rounds", 8, "rounds of each repeated workload in a run; a JVM needs several to warm up")
	starts   = flag.Int("starts", 5, "starts of one node in a run")
	idle     = flag.Duration("idle", 10*time.Second, "how long idle CPU is counted")
	jsonPath = flag.String("json", "", "also write every run's figures to this file")
)

// ours is the name of the broker that the others are compared with.
const ours = "minikafka"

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
	{"cluster", threeNodes, true},
	{"replicated", replicated, true},
	{"failover", failover, true},
	{"sessions", sessions, false},
	{"groups", groups, true},
	{"records", recordCommands, true},
	{"changes", changes, false},
	{"foreign", otherCluster, true},
	{"growth", growth, true},
	{"state", state, true},
	{"perftest", perfTest, true},
	{"suites", testSuites, true},
}

type broker struct {
	name, command string
	figures       map[string][]float64 // A value for each run.
}

func newBroker(name, command string) *broker { return &broker{name, command, map[string][]float64{}} }

var order []string

func (b *broker) report(figure string, value float64) {
	if !slices.Contains(order, figure) {
		order = append(order, figure)
	}
	b.figures[figure] = append(b.figures[figure], value)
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
	flag.Parse()
	var brokers []*broker
	for _, arg := range flag.Args() {
		name, command, _ := strings.Cut(arg, "=")
		brokers = append(brokers, newBroker(name, command))
	}
	floor, apart := newBroker("limit", ""), newBroker("copier", "")
	all := append(slices.Clone(brokers), floor, apart, kcatPeer, pythonPeer)
	for _, s := range suites {
		if !regexp.MustCompile(*only).MatchString(s.name) {
			continue
		}
		for run := range *runs {
			s.runOn(brokers, run)
			if s.name == "data" {
				limit(floor)
				copier(apart)
			}
			save(all)
		}
	}
	printTable(all)
	printTargets(all)
}

// runOn begins each run with another broker, so that none always has the first turn.
func (s suite) runOn(brokers []*broker, run int) {
	for i := range brokers {
		b := brokers[(i+run)%len(brokers)]
		if s.durable && b.name == "kfake" || run > 0 && b.name == *once {
			continue
		}
		began := time.Now()
		s.run(b)
		log.Printf("%s: run %d of %s took %v", b.name, run+1, s.name, time.Since(began).Round(time.Second/10))
	}
}

// save is called after each run, so that an interrupted benchmark leaves what it has.
func save(brokers []*broker) {
	if *jsonPath == "" {
		return
	}
	all := map[string]map[string][]float64{}
	for _, b := range brokers {
		all[b.name] = b.figures
	}
	check(os.WriteFile(*jsonPath, must(json.Marshal(all)), 0o644))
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
