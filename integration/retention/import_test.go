//go:build unix && long

package retention

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestKafkasDiskIsExplainedByKafkasSettings(t *testing.T) {
	kafka := kit.Fresh(t, cluster.Options{
		Command: filepath.Join(os.Getenv("KAFKA_HOME"), "bin", "kafka-broker"),
		Props:   map[string]string{"log.retention.hours": "1", "log.initial.task.delay.ms": "86400000"},
	})
	expired, recent := kafka.Topic(1, 1, "retention.ms=60000"), kafka.Topic(1, 1)
	_, err := kafka.Admin.AlterBrokerConfigs(kafka.Ctx, []kadm.AlterConfig{{Name: "log.retention.bytes", Value: new("5000000")}})
	kit.Must(t, err)
	for _, topic := range []string{expired, recent} {
		kit.Code(t, "write", write(kafka, topic, time.Now().Add(-10*time.Minute).UnixMilli(), 10), nil)
	}
	source, dir := kafka.Node(1), t.TempDir()
	kit.Must(t, source.Stop())

	binary, err := cluster.Minikafka()
	kit.Must(t, err)
	said, err := exec.Command(binary, "import", source.DataDir, "--data", dir, "--config", source.ConfigPath).Output()
	kit.Must(t, err)
	wantText(t, string(said), "minikafka topic alter TOPIC --delete-config minikafka.hold")

	e := start(t, 1, map[string]string{"log.dirs": dir})
	run := func(args ...string) string {
		out, complaints, err := minikafka(e, args...)
		if err != nil {
			t.Fatalf("%v: %v: %s", args, err, complaints)
		}
		return out
	}
	run("advance", "1m", "--yes")
	wantText(t, run("explain", expired), "log start 0", "on-hold", "past retention.ms=60000")
	wantText(t, run("explain", recent), "within log.retention.ms=3600000", "log.retention.bytes=5000000")
	run("topic", "alter", expired, "--delete-config", "minikafka.hold")
	run("advance", "1m", "--yes")
	wantText(t, run("explain", expired), "log start 1")
}
