//go:build unix && long

package groups

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestOffsetsLiveInAnInternalCompactedTopicThatDumpLogDecodes(t *testing.T) {
	const offsets = "__consumer_offsets"
	g := sharedGroup(t, 1)
	g.commit(0, 987654321)

	req := &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: new(offsets)}}}
	topic := kit.Do[*kmsg.MetadataResponse](g.Env, 1, req).Topics[0]
	kit.Equal(t, "internal", topic.IsInternal, true)
	kit.Equal(t, "partitions, from offsets.topic.num.partitions", len(topic.Partitions), 3)
	described, err := g.Admin.DescribeTopicConfigs(g.Ctx, offsets)
	kit.Must(t, err)
	configs := map[string]string{}
	for _, c := range described[0].Configs {
		configs[c.Key] = c.MaybeValue()
	}
	kit.Equal(t, "cleanup.policy", configs["cleanup.policy"], "compact")
	kit.Code(t, "a client's write", g.Produce(1, offsets, kit.Batch(kit.KV("k", "v"))).ErrorCode, kerr.InvalidTopicException)

	// Operators find a group's partition from Java's hash code of its id.
	var hash int32
	for _, c := range g.id {
		hash = 31*hash + c
	}
	files, _ := filepath.Glob(filepath.Join(g.Node(1).DataDir, fmt.Sprint(offsets, "-", max(hash, -hash)%3), "*.log"))
	out, stderr, err := kit.Tool(t, "", "kafka-dump-log.sh", "--offsets-decoder", "--files", strings.Join(files, ","))
	if err != nil {
		t.Fatal(err, stderr)
	}
	for line := range strings.Lines(out) {
		if strings.Contains(line, `"group":"`+g.id+`"`) && strings.Contains(line, `"topic":"`+g.topic+`"`) && strings.Contains(line, `"offset":987654321`) {
			return
		}
	}
	t.Errorf("the commit is not in the dump:\n%.3000s%s", out, stderr)
}
