//go:build unix

// Package worker runs Kafka Connect in distributed mode. Connect ships with no connector, so it brings a small one.
package worker

import (
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

//go:embed CountingSource.java
var source []byte

// Worker keeps its settings, and so its group and internal topics, across restarts.
type Worker struct {
	*script.Process
	e                     *kit.Env
	addr, config, classes string
}

// New compiles the connector and writes the worker's settings, with any further "key=value" lines.
func New(e *kit.Env, settings ...string) *Worker {
	e.T.Helper()
	w := &Worker{e: e, addr: cluster.FreeAddr(), classes: e.T.TempDir()}
	services, java := filepath.Join(w.classes, "META-INF", "services"), filepath.Join(w.classes, "CountingSource.java")
	kit.Must(e.T, os.MkdirAll(services, 0o755))
	kit.Must(e.T, os.WriteFile(filepath.Join(services, "org.apache.kafka.connect.source.SourceConnector"), []byte("CountingSource\n"), 0o644))
	kit.Must(e.T, os.WriteFile(java, source, 0o644))
	libs := filepath.Join(os.Getenv("KAFKA_HOME"), "libs", "*")
	if out, err := exec.CommandContext(e.Ctx, "javac", "-proc:none", "-cp", libs, java).CombinedOutput(); err != nil {
		e.T.Fatalf("javac: %v\n%s", err, out)
	}
	w.config = script.File(e, `bootstrap.servers=%s
listeners=http://%s
rest.advertised.host.name=127.0.0.1
group.id=%[3]s
config.storage.topic=%[3]s-configs
offset.storage.topic=%[3]s-offsets
status.storage.topic=%[3]s-status
config.storage.replication.factor=1
offset.storage.replication.factor=1
status.storage.replication.factor=1
offset.storage.partitions=2
status.storage.partitions=2
scheduled.rebalance.max.delay.ms=0
plugin.discovery=service_load
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.storage.StringConverter
%s
`, script.Bootstrap(e), w.addr, e.Name(), strings.Join(settings, "\n"))
	return w
}

// Start launches the worker and waits until it says that it is healthy.
func (w *Worker) Start() {
	w.e.T.Helper()
	w.Process = script.Start(w.e, []string{"CLASSPATH=" + w.classes}, "connect-distributed.sh %s", w.config)
	w.Expect(http.MethodGet, "/health", "", "healthy")
}

// Count has the connector write the numbers below limit to a topic.
func (w *Worker) Count(topic string, limit int) {
	w.e.T.Helper()
	config := fmt.Sprintf(`{"connector.class":"CountingSource","topic":%q,"limit":"%d"}`, topic, limit)
	w.Expect(http.MethodPut, "/connectors/numbers/config", config, topic)
}

// Expect repeats a REST call until it succeeds with a body that holds want. Connect refuses calls while it rebalances.
func (w *Worker) Expect(method, path, body, want string) {
	w.e.T.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: cluster.Patience}
	w.Until(func() error {
		req, err := http.NewRequestWithContext(w.e.Ctx, method, "http://"+w.addr+path, strings.NewReader(body))
		kit.Must(w.e.T, err)
		req.Header.Set("Content-Type", "application/json")
		resp, err := client.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		text, err := io.ReadAll(resp.Body)
		if err == nil && (resp.StatusCode >= 300 || !strings.Contains(string(text), want)) {
			err = fmt.Errorf("%s %s: %s %s, want %s", method, path, resp.Status, text, want)
		}
		return err
	})
}
