//go:build unix && long

package runbook

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

func TestOrderEventsIsSetToSevenDaysOrFiftyGigabytes(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	create(e, "order-events", "--partitions 6 --replication-factor 3")
	out := script.Run(e, "kafka-configs.sh --alter --entity-type topics --entity-name order-events "+
		"--add-config cleanup.policy=delete,retention.ms=604800000,retention.bytes=53687091200")
	script.Mentions(t, out, "Completed updating config for topic order-events.")

	// Two of these equal the broker's own values. They are overrides all the same.
	out = overrides(e, "order-events", "cleanup.policy=delete", "retention.bytes=53687091200", "retention.ms=604800000")
	script.Same(t, "layers of retention.bytes", script.Synonyms(out, "retention.bytes"),
		"DYNAMIC_TOPIC_CONFIG:retention.bytes=53687091200",
		"STATIC_BROKER_CONFIG:log.retention.bytes=1073741824",
		"DEFAULT_CONFIG:log.retention.bytes=-1")

	// A later change leaves the earlier ones alone.
	script.Run(e, "kafka-configs.sh --alter --entity-type topics --entity-name order-events --add-config segment.bytes=1073741824")
	overrides(e, "order-events",
		"cleanup.policy=delete", "retention.bytes=53687091200", "retention.ms=604800000", "segment.bytes=1073741824")

	out = script.Run(e, "kafka-topics.sh --describe --topic order-events")
	script.Same(t, "summary", script.Described(out, "Topic", "PartitionCount", "ReplicationFactor"), "order-events 6 3")
	script.Mentions(t, out, "retention.ms=604800000", "retention.bytes=53687091200")
	script.Same(t, "partitions", script.Described(out, "Partition"), script.Numbers(0, 6)...)
	for _, replicas := range script.Described(out, "Replicas") {
		script.Same(t, "replicas", script.Sorted(strings.Split(replicas, ",")), "1", "2", "3")
	}

	// What an operator sees with ls: a folder of segment files for each replica.
	for p := range int32(6) {
		script.Fill(e, "order-events", p, "order")
		script.Everywhere(e, func(node int32) error {
			_, err := os.Stat(filepath.Join(e.Node(node).DataDir, fmt.Sprint("order-events-", p), "00000000000000000000.log"))
			return err
		})
	}
}

func TestAuditLogIsSetToNinetyDaysWithoutUncleanElections(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	create(e, "audit-log", "--partitions 6 --replication-factor 3")
	script.Run(e, "kafka-configs.sh --alter --entity-type topics --entity-name audit-log "+
		"--add-config retention.ms=7776000000,retention.bytes=214748364800,unclean.leader.election.enable=false")
	overrides(e, "audit-log", "retention.bytes=214748364800", "retention.ms=7776000000", "unclean.leader.election.enable=false")

	// The topic's 90 days outrank the broker's shorter 7. Partition 1 shows that retention has looked.
	aged := func(partition int32, days int) *kgo.Record {
		return &kgo.Record{Partition: partition, Value: []byte("entry"), Timestamp: time.Now().Add(-time.Duration(days) * 24 * time.Hour)}
	}
	script.Send(e, "audit-log", aged(0, 89), aged(1, 91))
	start := func(partition int32, want int64) func() error {
		return func() error {
			listed, err := e.Admin.ListStartOffsets(e.Ctx, "audit-log")
			if got := listed["audit-log"][partition].Offset; err == nil && got != want {
				err = fmt.Errorf("partition %d starts at %d, want %d", partition, got, want)
			}
			return err
		}
	}
	kit.Eventually(t, start(1, 1))
	kit.Throughout(t, 2*time.Second, start(0, 0))
}

func TestConfigStoreTakesBothCleanupPoliciesInBrackets(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	create(e, "config-store", "--partitions 3 --replication-factor 3")

	// Guides often leave the brackets out. The script then splits at the comma and gives up by itself.
	const alter = "kafka-configs.sh --alter --entity-type topics --entity-name config-store --add-config "
	script.Mentions(t, script.Refused(e, alter+"cleanup.policy=compact,delete,retention.ms=2592000000"), "key=[val1,val2]")

	script.Run(e, alter+"cleanup.policy=[compact,delete],retention.ms=2592000000")
	overrides(e, "config-store", "cleanup.policy=compact,delete", "retention.ms=2592000000")

	// Delete applies even to a key's only value.
	for p := range int32(3) {
		script.Send(e, "config-store", &kgo.Record{
			Partition: p, Key: []byte("flag"), Value: []byte("on"), Timestamp: time.Now().Add(-31 * 24 * time.Hour),
		})
	}
	starts(e, "config-store", func(offset int64) bool { return offset == 1 })
}

func TestATopicWithoutOverridesFollowsServerProperties(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic := e.Topic(1, 3)
	inSync(e, topic)
	overrides(e, topic)
	out := script.Run(e, "kafka-configs.sh --describe --entity-type topics --entity-name %s --all", topic)
	script.Same(t, "values in force",
		script.Configs(out, "cleanup.policy", "retention.bytes", "retention.ms", "segment.bytes", "segment.ms"),
		"cleanup.policy=delete", "retention.bytes=1073741824", "retention.ms=604800000", "segment.bytes=1073741824", "segment.ms=86400000")
}

func TestUserProfileKeepsTheLatestValuePerKeyOnceItsLagIsLifted(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	const alter = "kafka-configs.sh --alter --entity-type topics --entity-name user-profile "
	create(e, "user-profile", "--partitions 3 --replication-factor 3")
	script.Run(e, alter+"--add-config cleanup.policy=compact,min.compaction.lag.ms=3600000")
	overrides(e, "user-profile", "cleanup.policy=compact", "min.compaction.lag.ms=3600000")

	// The open segment is never compacted, so let it close early.
	script.Run(e, alter+"--add-config segment.ms=100,min.cleanable.dirty.ratio=0.01")
	overrides(e, "user-profile",
		"cleanup.policy=compact", "min.cleanable.dirty.ratio=0.01", "min.compaction.lag.ms=3600000", "segment.ms=100")
	script.Pipe(e, "alice:1\nbob:1\ncarol:1\nalice:2\nbob:2\nalice:3\ndave:1\n",
		"kafka-console-producer.sh --topic user-profile --reader-property parse.key=true --reader-property key.separator=:")
	for p := range int32(3) {
		script.Send(e, "user-profile", &kgo.Record{
			Partition: p, Key: fmt.Append(nil, "roll", p), Value: []byte("1"), Timestamp: time.Now().Add(time.Second),
		})
	}
	holds := func(want int) func() error {
		return func() error {
			if got := len(script.Committed(e, "user-profile")); got != want {
				return fmt.Errorf("the topic holds %d records, want %d", got, want)
			}
			return nil
		}
	}
	kit.Throughout(t, 2*time.Second, holds(10))

	script.Run(e, alter+"--delete-config min.compaction.lag.ms")
	kit.Eventually(t, holds(7))
	got := script.Consume(e, 7,
		"--topic user-profile --from-beginning --formatter-property print.key=true --formatter-property key.separator=:")
	script.Same(t, "records", script.Sorted(got), "alice:3", "bob:2", "carol:1", "dave:1", "roll0:1", "roll1:1", "roll2:1")
}
