//go:build unix

// Command twin sends the same random requests to $BROKER and to Apache Kafka, and prints where the answers differ.
//
//	BROKER=/path/to/minikafka go run ./integration/cmd/twin -histories 200
//	BROKER=/path/to/minikafka go run ./integration/cmd/twin -seed 17 -histories 1 -v
//
// A history has topics, groups and transactional ids of its own. It ends early once a request that changes state was
// answered differently. BROKER=$KAFKA_HOME/bin/kafka-broker shows how much of a result is Kafka's own timing.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/integration/cluster"
)

var settings = map[string]string{
	"auto.create.topics.enable":              "false",
	"group.consumer.assignment.interval.ms":  "0",
	"group.consumer.assignor.offload.enable": "false",
	"log.retention.check.interval.ms":        "86400000",
	"log.initial.task.delay.ms":              "86400000",
	"log.cleaner.backoff.ms":                 "86400000",
	"log.index.size.max.bytes":               "4096",
}

// finding is one kind of difference, with the shortest history that showed it.
type finding struct {
	count, step int
	example     string
}

func main() {
	first := flag.Uint64("seed", 1, "the first history")
	histories := flag.Uint64("histories", 100, "how many")
	steps := flag.Int("steps", 80, "requests in each")
	verbose := flag.Bool("v", false, "print every request and answer")
	flag.Parse()

	ours, kafka := start(os.Getenv("BROKER")), start(os.Getenv("KAFKA_HOME")+"/bin/kafka-broker")
	defer ours.cluster.Close()
	defer kafka.cluster.Close()

	findings := map[string]*finding{}
	requests, alike := 0, uint64(0)
	for seed := *first; seed < *first+*histories; seed++ {
		ours.begin(seed)
		kafka.begin(seed)
		choices, same := rand.New(rand.NewPCG(seed, 0)), true
		now := time.Now().UnixMilli()
		for step := range *steps {
			op, draw := pick(choices, step), choices.Uint64()
			version := chooseVersion(choices, op.key, ours, kafka)
			_, got := ours.do(op, version, draw, now)
			asked, want := kafka.do(op, version, draw, now)
			requests++
			if *verbose {
				fmt.Printf("%d %s v%d %s\n    %s\n", step, op.name(), version, asked, want)
			}
			differences := compare(got, want)
			for _, d := range differences {
				kind := op.name() + " " + d.kind()
				if findings[kind] == nil {
					findings[kind] = &finding{step: *steps}
				}
				f := findings[kind]
				if f.count++; step < f.step {
					f.step = step
					f.example = fmt.Sprintf("seed %d step %d v%d %s\n      %s: ours %s, Kafka %s", seed, step, version, asked, d.path, d.got, d.want)
				}
			}
			same = same && len(differences) == 0
			if len(differences) > 0 && op.changes {
				break
			}
		}
		if same {
			alike++
		}
		ours.end()
		kafka.end()
	}
	for _, kind := range slices.Sorted(maps.Keys(findings)) {
		fmt.Printf("%4d  %s\n      %s\n", findings[kind].count, kind, findings[kind].example)
	}
	fmt.Printf("%d of %d histories alike, %d requests, %d kinds of difference\n", alike, *histories, requests, len(findings))
}

func start(command string) *side {
	c, err := cluster.Start(cluster.Options{Command: command, Props: settings})
	if err != nil {
		log.Fatal(err)
	}
	return newSide(c)
}

type difference struct{ path, got, want string }

var subscript = regexp.MustCompile(`\[[^\]]*\]`)

func (d difference) kind() string {
	kind := subscript.ReplaceAllString(d.path, "")
	if strings.HasSuffix(kind, "ErrorCode") || d.got == absent || d.want == absent {
		present := func(v string) string {
			if v == absent || strings.HasSuffix(kind, "ErrorCode") {
				return v
			}
			return "present"
		}
		kind += ": " + present(d.got) + " for " + present(d.want)
	}
	return kind
}

const absent = "absent"

// compare gives the error codes that differ or, if none do, the first other field that does.
func compare(got, want fields) []difference {
	all := maps.Clone(got)
	maps.Copy(all, want)
	var codes, rest []difference
	for _, path := range slices.Sorted(maps.Keys(all)) {
		d := difference{path, got.value(path), want.value(path)}
		switch {
		case d.got == d.want:
		case strings.Contains(path, "Configs[min.insync.replicas]") && !strings.HasSuffix(path, "Configs[min.insync.replicas].Value"):
			// Kafka writes a cluster-wide default for this one key by itself.
		case strings.HasSuffix(path, "ErrorCode"):
			codes = append(codes, d)
		default:
			rest = append(rest, d)
		}
	}
	if len(codes) > 0 {
		return codes[:1]
	}
	return rest[:min(1, len(rest))]
}
