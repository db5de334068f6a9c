//go:build unix && long

// Package clients runs other client libraries with their default settings. Run ./install once first.
package clients

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestMain(m *testing.M) { kit.Main(m, cluster.Options{}) }

const records = 200

// Each program takes BOOTSTRAP TOPIC CODEC. It produces k0=v0 to k199=v199, reads them back in a group
// named after the topic, prints them one a line, and commits.
func TestClientProducesConsumesAndCommits(t *testing.T) {
	out, err := exec.Command("./install").Output()
	kit.Must(t, err)
	home := strings.TrimSpace(string(out))
	python, oldPython := home+"/venv/bin/python testdata/python.py ", home+"/old-venv/bin/python testdata/python.py "
	for _, client := range []struct{ name, command, codec string }{
		{"kcat", "bash testdata/kcat.sh", "snappy"},
		{"confluent-kafka", python + "confluent", "zstd"},
		{"confluent-kafka-848", python + "confluent848", "lz4"},
		{"kafka-python", python + "kafka_python", "gzip"},
		{"aiokafka", python + "aio", "gzip"},
		{"kafkajs", "node testdata/kafkajs.js", "gzip"},
		{"sarama", home + "/goclients sarama", "snappy"},
		{"kafka-go", home + "/goclients kafka-go", "lz4"},
		{"confluent-kafka-2.3", oldPython + "confluent", "lz4"},
		{"kafka-python-2.0", oldPython + "kafka_python", "gzip"},
		{"aiokafka-0.10", oldPython + "aio", "zstd"},
		{"sarama-1.42", home + "/old-goclients sarama", "snappy"},
		{"kafka-go-0.4.47", home + "/old-goclients kafka-go", "lz4"},
		{"java-2.8", "java -cp " + home + "/java-2.8.2/* testdata/JavaClient.java", "gzip"},
		{"java-3.9", "java -cp " + home + "/java-3.9.1/* testdata/JavaClient.java", "gzip"},
	} {
		t.Run(client.name, func(t *testing.T) {
			e := kit.Shared(t)
			topic := e.Topic(3, 1)
			args := append(strings.Fields("120 "+client.command), e.Nodes[0].Addr, topic, client.codec)
			cmd := exec.Command("timeout", args...)
			cmd.Env, cmd.Stderr = append(os.Environ(), "NODE_PATH="+home+"/node_modules"), t.Output()
			out, err := cmd.Output()
			kit.Must(t, err)

			lines := strings.Fields(string(out))
			kit.Equal(t, "records read", len(lines), records)
			for i := range records {
				if want := fmt.Sprintf("k%d=v%d", i, i); !slices.Contains(lines, want) {
					t.Fatalf("%s was never read", want)
				}
			}
			offsets, err := e.Admin.FetchOffsets(e.Ctx, topic)
			kit.Must(t, err)
			var committed int64
			for _, o := range offsets[topic] {
				committed += max(o.At, 0)
			}
			kit.Equal(t, "sum of committed offsets", committed, records)
		})
	}
}
