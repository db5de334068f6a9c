//go:build unix

// Package retention checks what minikafka adds to Kafka's retention: its reports, its warnings and the full disk.
package retention

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

func start(t *testing.T, nodes int, props map[string]string) *kit.Env {
	t.Helper()
	if os.Getenv("BROKER") != "" {
		t.Skip("only minikafka has these")
	}
	t.Parallel()
	props["minikafka.http.listener"] = "127.0.0.1:0"
	return kit.Fresh(t, cluster.Options{Nodes: nodes, Props: props})
}

// minikafka runs a subcommand against node 1.
func minikafka(e *kit.Env, args ...string) (stdout, stderr string, err error) {
	e.T.Helper()
	binary, err := cluster.Minikafka()
	kit.Must(e.T, err)
	var out, complaints bytes.Buffer
	command := exec.CommandContext(e.Ctx, binary, args...)
	command.Env = []string{"MINIKAFKA_HTTP=" + kit.AwaitOutput(e.T, e.Node(1), `ready bootstrap=\S+ http=(\S+)`)}
	command.Stdout, command.Stderr = &out, &complaints
	err = command.Run()
	return out.String(), complaints.String(), err
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func write(e *kit.Env, topic string, timestamp int64, valueBytes int) int16 {
	return e.Produce(1, topic, kit.Batch(kit.Record{Key: []byte("k"), Value: make([]byte, valueBytes), Time: timestamp})).ErrorCode
}

func commit(e *kit.Env, group, topic string, offset int64) {
	e.T.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(topic, 0, offset, -1)
	kit.Must(e.T, e.Admin.CommitAllOffsets(e.Ctx, group, offsets))
}

func set(e *kit.Env, topic, key, value string) {
	e.T.Helper()
	altered, err := e.Admin.AlterTopicConfigs(e.Ctx, []kadm.AlterConfig{{Name: key, Value: &value}}, topic)
	kit.Must(e.T, err)
	kit.Must(e.T, altered[0].Err)
}

func TestTheReportsSpeakInTheUsersOwnSettings(t *testing.T) {
	e := start(t, 1, map[string]string{"log.retention.minutes": "90"})
	topic := e.Topic(1, 1)
	kit.Code(t, "produce", write(e, topic, time.Now().Add(-time.Hour).UnixMilli(), 1000), nil)
	commit(e, "slow\x1b[31m", topic, 0)
	for args, want := range map[string][]string{
		"explain " + topic: {"within-retention", "log.retention.minutes=90", ".properties:", "deleted within 3", "Sooner"},
		"explain " + topic + " --partition 0 --with retention.ms=1000": {"would lose offsets 0-0", `"slow\x1b[31m" would lose 1`},
		"disk":            {topic + "-0", "no limit", "SKEW", "set segment.ms=5400000"},
		"config " + topic: {"retention.ms", "5400000", "as log.retention.minutes=90", "604800000 (the default)"},
		"config":          {"log.retention.minutes", "num.partitions"},
	} {
		stdout, stderr, err := minikafka(e, strings.Fields(args)...)
		kit.Must(t, err)
		wantText(t, stdout, want...)
		kit.Equal(t, "stderr, when the broker's address was given", stderr, "")
		stdout, _, err = minikafka(e, append(strings.Fields(args), "--json")...)
		kit.Equal(t, args+" --json is JSON", err == nil && json.Valid([]byte(stdout)), true)
	}
	_, stderr, err := minikafka(e, "explain", "..")
	kit.Equal(t, "an unknown topic fails", err != nil, true)
	wantText(t, stderr, topic)

	set(e, topic, "retention.ms", "1000")
	kit.AwaitOutput(e.T, e.Node(1), `deleted segment.*retention.ms=1000.*the space returns in 1m`)
	kit.AwaitOutput(e.T, e.Node(1), `retention has overtaken group`)
	kit.Code(t, "produce", write(e, topic, time.Now().Unix(), 1), nil)
	kit.AwaitOutput(e.T, e.Node(1), `looks like seconds`)
}

func TestOneNodeReportsOnAClusterOfProcesses(t *testing.T) {
	e := start(t, 3, map[string]string{})
	topic := e.Topic(1, 3)
	explain := func() (x lab.Explanation) {
		stdout, _, err := minikafka(e, "explain", topic, "--json")
		kit.Must(t, err)
		kit.Must(t, json.Unmarshal([]byte(stdout), &x))
		return x
	}
	kit.Eventually(t, func() error {
		if x := explain(); len(x.Replicas) != 3 || !x.Replicas[0].Leader {
			return fmt.Errorf("got %+v", x)
		}
		return nil
	})
	e.Node(3).Kill()
	kit.Equal(t, "silent nodes", fmt.Sprint(explain().SilentNodes), "[3]")
}

func TestAtTheCapOnlyProducersAreRefusedAndOnlyUntilThereIsRoom(t *testing.T) {
	e := start(t, 1, map[string]string{"minikafka.disk.max.bytes": "1000000"})
	large, other := e.Topic(1, 1), e.Topic(1, 1)
	for range 9 {
		kit.Code(t, "produce", write(e, large, 0, 100_000), nil)
	}
	kit.Code(t, "produce at the cap", write(e, other, 0, 100_000), kerr.KafkaStorageError)
	kit.Equal(t, "records", len(e.ReadAll(1, large)), 9)
	commit(e, "reader", large, 9)
	set(e, other, "retention.ms", "-1")
	_, err := e.Admin.DeleteTopic(e.Ctx, large)
	kit.Must(t, err)
	kit.Code(t, "produce after a deletion", write(e, other, 0, 100_000), nil)
	kit.Equal(t, "records", len(e.ReadAll(1, other)), 1)
}

func TestAnActiveSegmentRemovedFromARunningBrokerIsReportedAndReplaced(t *testing.T) {
	e := start(t, 1, map[string]string{})
	topic := e.Topic(1, 1, "segment.bytes=1024")
	for range 2 {
		kit.Code(t, "produce", write(e, topic, 0, 900), nil)
	}
	kit.Must(t, os.Remove(filepath.Join(e.Node(1).DataDir, topic+"-0", "00000000000000000001.log")))
	kit.AwaitOutput(e.T, e.Node(1), `offsets 1 to 1 are lost`)
	kit.Code(t, "produce", write(e, topic, 0, 900), nil)
	records := e.ReadAll(1, topic)
	kit.Equal(t, "offsets", fmt.Sprint(len(records), records[0].Offset, records[len(records)-1].Offset), "2 0 2")
}
