//go:build unix && long

package runbook

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

// usage runs kafka-log-dirs.sh and returns the bytes that each "topic-partition" takes on each node.
func usage(e *kit.Env, topics ...string) map[string]map[int32]int64 {
	e.T.Helper()
	type report struct {
		Brokers []struct {
			Broker  int32
			LogDirs []struct {
				LogDir     string
				Error      any
				Partitions []struct {
					Partition string
					Size      int64
				}
			}
		}
	}
	sizes := map[string]map[int32]int64{}
	for _, r := range script.JSON[report](e.T, script.Run(e, "kafka-log-dirs.sh --describe --topic-list %s", strings.Join(topics, ","))) {
		kit.Equal(e.T, "brokers", len(r.Brokers), 3)
		for _, b := range r.Brokers {
			for _, dir := range b.LogDirs {
				kit.Equal(e.T, "folder", dir.LogDir, e.Node(b.Broker).DataDir)
				kit.Equal(e.T, "folder's error", dir.Error, nil)
				for _, p := range dir.Partitions {
					if sizes[p.Partition] == nil {
						sizes[p.Partition] = map[int32]int64{}
					}
					sizes[p.Partition][b.Broker] = p.Size
				}
			}
		}
	}
	return sizes
}

func total(sizes map[int32]int64) (sum int64) {
	for _, size := range sizes {
		sum += size
	}
	return sum
}

func between(t *testing.T, what string, got, least, most int64) {
	t.Helper()
	if got < least || got > most {
		t.Errorf("%s: got %d, want %d to %d", what, got, least, most)
	}
}

func TestLogDirsShowsSkewAndThatReplicationMultipliesSpace(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	skewed, single := e.Topic(3, 3), e.Topic(1, 1)
	inSync(e, skewed)
	script.Fill(e, skewed, 0, kib(1000)...)
	script.Fill(e, skewed, 1, kib(10)...)
	script.Fill(e, single, 0, kib(1000)...)

	sizes := usage(e, skewed, single)
	for p, payload := range []int64{1000 << 10, 10 << 10, 0} {
		replicas := sizes[fmt.Sprint(skewed, "-", p)]
		kit.Equal(t, "replicas", len(replicas), 3)
		between(t, fmt.Sprint("size of partition ", p), replicas[1], payload, payload*11/10)
		kit.Equal(t, "size of all three replicas", total(replicas), 3*replicas[1])
	}
	kit.Equal(t, "replicas without replication", len(sizes[single+"-0"]), 1)
	between(t, "size without replication", total(sizes[single+"-0"]), 1000<<10, 1100<<10)
}

func TestCompressingInTheProducerSavesSpaceOnEveryReplica(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic := e.Topic(1, 3)
	inSync(e, topic)
	script.Pipe(e, strings.Join(kib(1000), "\n")+"\n", "kafka-console-producer.sh --topic %s --compression-codec zstd", topic)
	script.Same(t, "values", script.Values(script.Committed(e, topic)), kib(1000)...)
	sizes := usage(e, topic)[topic+"-0"]
	for _, n := range e.Nodes {
		between(t, "size of 1000 KiB", sizes[n.ID], 1, 250<<10)
	}
}

func TestRetentionBytesLimitsEachPartitionAndNotTheTopic(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic := e.Topic(3, 3, "segment.bytes=1048576")
	inSync(e, topic)
	for p := range int32(3) {
		script.Fill(e, topic, p, kib(5<<10)...)
	}
	script.Run(e, "kafka-configs.sh --alter --entity-type topics --entity-name %s --add-config retention.bytes=2097152", topic)

	// Only whole segments go, and never one that would take the partition below its limit.
	script.Everywhere(e, func(node int32) error {
		dirs, err := e.Admin.DescribeBrokerLogDirs(e.Ctx, node, nil)
		for p := range int32(3) {
			if found, _ := dirs.LookupPartition(topic, p); found.Size >= 3<<20 {
				err = fmt.Errorf("partition %d takes %d bytes on node %d", p, found.Size, node)
			}
		}
		return err
	})
	sizes := usage(e, topic)
	for p := range 3 {
		for _, n := range e.Nodes {
			between(t, "size of a replica", sizes[fmt.Sprint(topic, "-", p)][n.ID], 2<<20, 3<<20)
		}
	}
}

func TestTenSecondRetentionEmptiesATopicAndLeavesItUsable(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	const alter = "kafka-configs.sh --entity-type topics --entity-name test --alter "
	create(e, "test", "--partitions 1 --replication-factor 3")
	script.Fill(e, "test", 0, script.Numbers(0, 20)...)
	script.Commit(e, "slow-reader", "test", 5) // A consumer that is behind holds nothing back.

	script.Run(e, alter+"--add-config retention.ms=10000")
	overrides(e, "test", "retention.ms=10000")
	starts(e, "test", func(offset int64) bool { return offset == 20 })
	script.Same(t, "first offset", script.Lines(script.Run(e, "kafka-get-offsets.sh --topic test --time earliest")), "test:0:20")
	kit.Equal(t, "bytes left on all nodes", total(usage(e, "test")["test-0"]), 0)

	_, stderr, _ := script.Try(e, "", "kafka-console-consumer.sh --topic test --group slow-reader --max-messages 1 "+
		"--timeout-ms 60000 --command-property auto.offset.reset=none")
	script.Mentions(t, stderr, "OffsetOutOfRangeException")

	script.Run(e, alter+"--delete-config retention.ms")
	overrides(e, "test")
	script.Fill(e, "test", 0, "after")
	script.Same(t, "records", script.Consume(e, 1, "--topic test --from-beginning --formatter-property print.offset=true"), "Offset:20\tafter")
}

func TestDeletingATopicFreesItsSpaceOnEveryNode(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic, kept := e.Topic(3, 3), e.Topic(1, 3)
	inSync(e, topic)
	script.Fill(e, topic, 0, kib(100)...)

	script.Run(e, "kafka-topics.sh --delete --topic %s", topic)
	script.Everywhere(e, func(node int32) error {
		if _, err := partitions(e, node, topic); err == nil {
			return fmt.Errorf("node %d still knows the topic", node)
		}
		left, _ := filepath.Glob(filepath.Join(e.Node(node).DataDir, topic+"-*"))
		return script.Differ("folders", left)
	})
	out := script.Run(e, "kafka-topics.sh --list")
	script.Same(t, "deleted topic", script.Having(topic, script.Lines(out)))
	script.Same(t, "other topic", script.Having(kept, script.Lines(out)), kept)
}
