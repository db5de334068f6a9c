//go:build unix && long

package txn

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestDumpLogReadsTheAbortIndexAndTheMarkers(t *testing.T) {
	e := shared(t)
	topic, a, b := e.Topic(1, 1), newProducer(e), newProducer(e)
	plain(e, topic, "plain")
	a.write(topic, "a")
	b.write(topic, "b")
	a.end(abort)
	b.end(commit)

	base := filepath.Join(e.Node(1).DataDir, topic+"-0", "00000000000000000000")
	out, stderr, err := kit.Tool(t, "", "kafka-dump-log.sh", "--deep-iteration", "--files", base+".txnindex,"+base+".log")
	if err != nil {
		t.Fatal(err, stderr)
	}
	entry := fmt.Sprintf("version: 0 producerId: %d firstOffset: 1 lastOffset: 3 lastStableOffset: 2", a.id)
	for _, want := range []string{entry, "endTxnMarker: ABORT", "endTxnMarker: COMMIT", "lastStableOffset:"} {
		if strings.Count(out, want) != 1 {
			t.Errorf("want %q once in:\n%s%s", want, out, stderr)
		}
	}
}
