//go:build unix && long

package tools

import (
	"fmt"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

func TestConsoleToolsCarryKeysHeadersAndTimestamps(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	for _, kind := range []string{"CreateTime", "LogAppendTime"} {
		topic := e.Topic(1, 1, "message.timestamp.type="+kind)
		script.Pipe(e, "trace:7,lang:en\tk1\tv1\nNULL\tNULL\tv2\ntrace:8\tk3\tNULL\n", "kafka-console-producer.sh --topic %s "+
			"--reader-property parse.headers=true --reader-property parse.key=true --reader-property null.marker=NULL", topic)
		stored := e.ReadAll(1, topic)
		if len(stored) != 3 {
			t.Fatalf("%d records were stored, want 3", len(stored))
		}
		at := func(i int) string { return fmt.Sprint(kind, ":", stored[i].Timestamp.UnixMilli()) }
		got := script.Consume(e, 3, "--topic %s --partition 0 --offset earliest --formatter-property print.timestamp=true "+
			"--formatter-property print.offset=true --formatter-property print.headers=true --formatter-property print.key=true", topic)
		script.Same(t, "records", got,
			at(0)+"\tOffset:0\ttrace:7,lang:en\tk1\tv1",
			at(1)+"\tOffset:1\tNO_HEADERS\tnull\tv2",
			at(2)+"\tOffset:2\ttrace:8\tk3\tnull")
	}
}

func TestConsoleConsumerStartsAtAPartitionAndOffset(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic := e.Topic(2, 1)
	script.Fill(e, topic, 0, script.Numbers(0, 10)...)
	script.Fill(e, topic, 1, script.Numbers(10, 20)...)
	script.Same(t, "records", script.Consume(e, 3, "--topic %s --partition 1 --offset 7", topic), "17", "18", "19")
}

func TestConsoleConsumerResumesWhereItsClassicGroupStopped(t *testing.T) { resumes(t, "classic") }

func TestConsoleConsumerResumesWithTheConsumerGroupProtocol(t *testing.T) { resumes(t, "consumer") }

func resumes(t *testing.T, protocol string) {
	t.Parallel()
	e := kit.Shared(t)
	topic, group := e.Topic(1, 1), e.Name()
	script.Fill(e, topic, 0, script.Numbers(0, 5)...)

	// --from-beginning counts only while the group has no offset.
	options := fmt.Sprintf("--topic %s --group %s --from-beginning --command-property group.protocol=%s", topic, group, protocol)
	script.Same(t, "first run", script.Consume(e, 3, "%s", options), "0", "1", "2")
	script.Same(t, "committed", script.Offsets(e, group, topic), "0 3")
	script.Same(t, "second run", script.Consume(e, 2, "%s", options), "3", "4")

	listed := script.Table(script.Run(e, "kafka-groups.sh --list"), "GROUP", "TYPE", "PROTOCOL")
	kind := map[string]string{"classic": "Classic", "consumer": "Consumer"}[protocol]
	script.Same(t, "kafka-groups.sh", script.Having(group, listed), group+" "+kind+" consumer")
}
