//go:build unix && long

package groups

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestDumpLogDecodesEveryRecordOfAConsumerGroup(t *testing.T) {
	g := newGroup(kit.Fresh(t, options), 2)
	classic := g.member("classic")
	classic.finishJoin(classic.startJoin())
	c := g.consumer()
	c.regex, c.instance = new("dump-.*"), new("host-c")
	c.step()

	files, _ := filepath.Glob(filepath.Join(g.Node(1).DataDir, "__consumer_offsets-*", "*.log"))
	out, stderr, err := kit.Tool(t, "", "kafka-dump-log.sh", "--offsets-decoder", "--files", strings.Join(files, ","))
	if err != nil || strings.Contains(out+stderr, "Error") {
		t.Fatal(err, out, stderr)
	}
	for _, want := range []string{
		`"protocolType":`, `"metadataHash":`, `"assignmentEpoch":2`, `"topicPartitions":[{"topicId":`, `"assignmentEpochs":[2]`,
		`"instanceId":"host-c"`, `"supportedProtocols":[{"name":"range"`, `"regularExpression":"dump-.*"`,
	} {
		if !strings.Contains(out, want) {
			t.Errorf("want %s in:\n%s", want, out)
		}
	}
}
