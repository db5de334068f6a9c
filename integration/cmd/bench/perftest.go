//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/integration/cluster"
)

// perfTest runs Kafka's own load generators from $KAFKA_HOME, with a million records of 500 bytes.
func perfTest(b *broker) {
	const records = "1000000"
	s := open(must(cluster.Start(b.options(1))))
	defer s.close()
	var produced, consumed []float64
	for range min(*rounds, 2) {
		topic := s.topic(1, 1)
		out := s.script("kafka-producer-perf-test.sh", "--topic", topic, "--num-records", records, "--record-size", "500", "--throughput", "-1")
		rates := regexp.MustCompile(`\(([0-9.]+) MB/sec\)`).FindAllStringSubmatch(out, -1)
		produced = append(produced, must(strconv.ParseFloat(rates[len(rates)-1][1], 64)))

		lines := strings.Split(strings.TrimSpace(s.script("kafka-consumer-perf-test.sh", "--topic", topic, "--num-records", records)), "\n")
		column := slices.Index(strings.Split(lines[len(lines)-2], ", "), "MB.sec")
		consumed = append(consumed, must(strconv.ParseFloat(strings.Split(lines[len(lines)-1], ", ")[column], 64)))
	}
	b.report("kafka-producer-perf-test.sh, MiB/s", slices.Max(produced))
	b.report("kafka-consumer-perf-test.sh, MiB/s", slices.Max(consumed))
}

func (s *session) script(name string, args ...string) string {
	cmd := exec.Command(filepath.Join(os.Getenv("KAFKA_HOME"), "bin", name), append(args, "--bootstrap-server", s.Nodes[0].Addr)...)
	cmd.Env = append(os.Environ(), "KAFKA_JVM_PERFORMANCE_OPTS=-server -XX:+UseG1GC")
	out, err := cmd.Output()
	if err != nil {
		panic(fmt.Errorf("%s: %w; is KAFKA_HOME set?\n%s", name, err, out))
	}
	return string(out)
}
