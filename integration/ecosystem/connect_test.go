//go:build unix && long

package ecosystem

import (
	"net/http"
	"testing"

	"github.com/minikafka/minikafka/integration/ecosystem/worker"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

// Connect keeps its settings, offsets and status in compacted topics, and forms a group with a protocol of its own.
func TestConnectRunsAConnectorAndResumesItAfterARestart(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic, w := e.Topic(1, 1), worker.New(e, "offset.flush.interval.ms=200")
	holds := func(n int) func() error {
		return func() error {
			return script.Differ("records", script.Values(script.Committed(e, topic)), script.Numbers(0, n)...)
		}
	}

	w.Start()
	w.Count(topic, 50)
	w.Until(holds(50))
	w.Expect(http.MethodGet, "/connectors/numbers/tasks/0/status", "", `"state":"RUNNING"`)
	w.Expect(http.MethodGet, "/connectors/numbers/offsets", "", `"next":50`)
	w.Stop()

	w.Start()
	w.Expect(http.MethodGet, "/connectors/numbers/config", "", `"limit":"50"`)
	w.Count(topic, 80)
	w.Until(holds(80))
}
