//go:build unix && long

package tools

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

func TestGetOffsetsFindsTheEndsAndATime(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic, base := e.Topic(2, 1), time.Now().Add(-time.Hour).UnixMilli()
	at := func(ms int64) *kgo.Record { return &kgo.Record{Timestamp: time.UnixMilli(base + ms)} }
	script.Send(e, topic, at(10), at(20), at(40), at(30))

	// A partition with no answer is left out.
	for when, want := range map[string][]string{
		"earliest":            {topic + ":0:0", topic + ":1:0"},
		"latest":              {topic + ":0:4", topic + ":1:0"},
		"max-timestamp":       {topic + ":0:2"},
		fmt.Sprint(base + 15): {topic + ":0:1"},
	} {
		script.Same(t, when, script.Lines(script.Run(e, "kafka-get-offsets.sh --topic %s --time %s", topic, when)), want...)
	}
}

func TestDeleteRecordsMovesTheStartOfEachPartitionItCan(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic := e.Topic(3, 1)
	for p := range int32(3) {
		script.Fill(e, topic, p, "a", "b", "c")
	}
	plan := script.File(e, `{"version":1,"partitions":[{"topic":%[1]q,"partition":0,"offset":2},
		{"topic":%[1]q,"partition":1,"offset":-1},{"topic":%[1]q,"partition":2,"offset":4}]}`, topic)
	out, _, err := script.Try(e, "", "kafka-delete-records.sh --offset-json-file %s", plan)
	kit.Must(t, err)
	script.Mentions(t, out, topic+"-0\tlow_watermark: 2", topic+"-1\tlow_watermark: 3",
		topic+"-2\terror: org.apache.kafka.common.errors.OffsetOutOfRangeException")

	got := script.Consume(e, 4, "--topic %s --from-beginning --formatter-property print.partition=true", topic)
	script.Same(t, "records", script.Sorted(got), "Partition:0\tc", "Partition:2\ta", "Partition:2\tb", "Partition:2\tc")
}

func TestLogDirsGivesTheSizeOfEachPartition(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic, batch := e.Topic(2, 1), kit.Batch(kit.KV("key", "value"))
	kit.Code(t, "produce", e.Produce(1, topic, batch).ErrorCode, nil)
	script.Mentions(t, script.Run(e, "kafka-log-dirs.sh --describe --topic-list %s", topic),
		fmt.Sprintf(`"logDir":%q`, e.Node(1).DataDir),
		fmt.Sprintf(`{"partition":"%s-0","size":%d,"offsetLag":0,"isFuture":false}`, topic, len(batch)),
		fmt.Sprintf(`{"partition":"%s-1","size":0,"offsetLag":0,"isFuture":false}`, topic))
}
