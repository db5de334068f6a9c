//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/cluster"
)

const partitionsPerTopic = 10

// otherCluster points the checkout's disk command at a broker with --bootstrap-server, beside kafka-log-dirs.sh from
// $KAFKA_HOME. Both go through the tap that counts the requests.
func otherCluster(b *broker) {
	must(cluster.Minikafka()) // It is built before anything is timed.
	var tap cluster.Tap
	s, address := openBehind(&tap, b.options(1))
	defer s.close()
	for _, partitions := range []int{1000, 10_000} {
		s.fill(partitions / partitionsPerTopic)
		label := fmt.Sprintf("%d partitions: ", partitions)
		tool := slices.Min(sample(3, func() float64 {
			return millis(func() { s.script("kafka-log-dirs.sh", "--describe") })
		}))
		b.report(label+"kafka-log-dirs.sh, ms", tool)
		for _, command := range []string{"disk", "disk --free 1MiB"} {
			var times, memory, requests []float64
			for range 3 {
				before := countRequests(&tap)
				took, peakMiB := runAgainst(address, command)
				times, memory = append(times, took), append(memory, peakMiB)
				requests = append(requests, countRequests(&tap)-before)
			}
			b.report(label+command+", ms", slices.Min(times))
			b.report(label+command+", share of the time of kafka-log-dirs.sh", slices.Min(times)/tool)
			b.report(label+command+", requests", slices.Max(requests))
			b.report(label+command+", peak memory, MiB", slices.Max(memory))
		}
	}
}

// openBehind starts one node that advertises the address of a tap.
func openBehind(tap *cluster.Tap, o cluster.Options) (_ *session, address string) {
	o.Props["log.index.size.max.bytes"] = "4096" // Kafka maps two such files for each partition.
	c := must(cluster.Prepare(o))
	node := c.Nodes[0]
	address = must(tap.Before(node.Addr))
	text := fmt.Appendf(must(os.ReadFile(node.ConfigPath)), "advertised.listeners=PLAINTEXT://%s\n", address)
	check(os.WriteFile(node.ConfigPath, text, 0o644))
	check(node.Launch())
	check(c.WaitReady())
	return open(c), address
}

// fill adds topics up to a count. Each partition gets an old record and a new one, so that every lookup by time is needed.
func (s *session) fill(topics int) {
	producer := client(s.Cluster, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableIdempotentWrite())
	defer producer.Close()
	for s.topics < topics {
		var names []string
		for range 50 {
			s.topics++
			names = append(names, fmt.Sprint("bench-", s.topics))
		}
		check(must(s.admin.CreateTopics(ctx, partitionsPerTopic, 1, nil, names...)).Error())
		for _, name := range names {
			s.waitServed(name, partitionsPerTopic)
		}
		for _, age := range []time.Duration{72 * time.Hour, 0} {
			var records []*kgo.Record
			for i := range len(names) * partitionsPerTopic {
				records = append(records, &kgo.Record{
					Topic: names[i/partitionsPerTopic], Partition: int32(i % partitionsPerTopic),
					Value: make([]byte, 1000), Timestamp: time.Now().Add(-age),
				})
			}
			check(producer.ProduceSync(ctx, records...).FirstErr())
		}
	}
}

func countRequests(tap *cluster.Tap) (sum float64) {
	for _, count := range tap.Seen() {
		sum += float64(count)
	}
	return sum
}

// runAgainst refuses a report with something unknown in it, as that may have been spared some of the work.
func runAgainst(address, command string) (tookMillis, peakMiB float64) {
	cmd := exec.Command(must(cluster.Minikafka()), append(strings.Fields(command), "--bootstrap-server", address)...)
	tookMillis = millis(func() {
		if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "Unknown, ") {
			panic(fmt.Sprintf("%s: %v\n%s", command, err, out))
		}
	})
	peakKiB := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" { // It counts in bytes.
		peakKiB /= 1024
	}
	return tookMillis, peakKiB / 1024
}
