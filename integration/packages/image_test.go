//go:build unix

// Package packages tests what is shipped: the release archives, the packages and the image.
package packages

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// kafkaIsReady is the log line that Testcontainers waits for.
const kafkaIsReady = "Transitioning from RECOVERY to RUNNING"

func runScript(t *testing.T) string {
	path, err := filepath.Abs("../../docker/run")
	kit.Must(t, err)
	return path
}

// imageEnv has minikafka on the path, and keeps it to a folder and an HTTP port of the test's own.
func imageEnv(t *testing.T, env ...string) []string {
	binary, err := cluster.Minikafka()
	kit.Must(t, err)
	return append([]string{
		"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"), "KAFKA_LOG_DIRS=" + t.TempDir(),
		"KAFKA_MINIKAFKA_HTTP_LISTENER=" + cluster.FreeAddr(),
	}, env...)
}

// start runs a command until the test ends. The function that it returns waits for a line of its output.
func start(t *testing.T, env []string, command ...string) (cmd *exec.Cmd, await func(string)) {
	ctx, cancel := context.WithTimeout(t.Context(), cluster.Patience)
	cmd = exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Dir, cmd.Stderr, cmd.SysProcAttr = env, t.TempDir(), t.Output(), cluster.DieWithParent()
	cmd.SysProcAttr.Setpgid = true
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	out, err := cmd.StdoutPipe()
	kit.Must(t, err)
	kit.Must(t, cmd.Start())
	t.Cleanup(func() { cancel(); _ = cmd.Wait() })
	return cmd, func(text string) { awaitLine(t, out, text) }
}

func awaitLine(t *testing.T, out io.Reader, text string) {
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			return
		}
	}
	t.Fatalf("the output ended without %q", text)
}

// servesARecord has a group read back what was written.
func servesARecord(t *testing.T, addr string) {
	ctx, cancel := context.WithTimeout(t.Context(), cluster.Patience)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(addr), kgo.AllowAutoTopicCreation(), kgo.DefaultProduceTopic("t"),
		kgo.ConsumeTopics("t"), kgo.ConsumerGroup("g"))
	kit.Must(t, err)
	defer client.Close()
	kit.Must(t, client.ProduceSync(ctx, kgo.StringRecord("hello")).FirstErr())
	fetches := client.PollRecords(ctx, 1)
	kit.Must(t, fetches.Err())
	kit.Equal(t, "the record", string(fetches.Records()[0].Value), "hello")
}

// tryTheStartForApachesImage has a function launch a command, and gives it a script through a folder.
// The command, the variables and the script are those of org.testcontainers.kafka.KafkaContainer, with one
// withListener. Only the ports and paths differ.
func tryTheStartForApachesImage(t *testing.T, dir, run string, launch func(env []string, command ...string) func(string)) {
	clients, controller, extra := cluster.FreeAddr(), cluster.FreeAddr(), cluster.FreeAddr()
	starter := filepath.Join(dir, "testcontainers_start.sh")
	await := launch([]string{
		"CLUSTER_ID=4L6g3nShT-eMCtK--X86sw", "KAFKA_NODE_ID=1", "KAFKA_PROCESS_ROLES=broker,controller",
		fmt.Sprintf("KAFKA_LISTENERS=CONTROLLER://%s,TC-0://%s,PLAINTEXT://%s,BROKER://%s",
			controller, extra, clients, cluster.FreeAddr()),
		"KAFKA_LISTENER_SECURITY_PROTOCOL_MAP=BROKER:PLAINTEXT,TC-0:PLAINTEXT,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"KAFKA_INTER_BROKER_LISTENER_NAME=BROKER", "KAFKA_CONTROLLER_LISTENER_NAMES=CONTROLLER",
		"KAFKA_CONTROLLER_QUORUM_VOTERS=1@" + controller, "KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS=0",
		"KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR=1", "KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS=1",
		"KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR=1", "KAFKA_TRANSACTION_STATE_LOG_MIN_ISR=1",
		"KAFKA_LOG_FLUSH_INTERVAL_MESSAGES=9223372036854775807",
	}, "sh", "-c", `while [ ! -f "$0" ]; do sleep 0.1; done; "$0"`, starter)

	// BROKER is advertised under the container's host name. Here nothing answers at it, and nothing needs to.
	script := fmt.Sprintf("#!/bin/bash\nexport KAFKA_ADVERTISED_LISTENERS=PLAINTEXT://%s,BROKER://%s,TC-0://%s\n%q \n",
		clients, cluster.FreeAddr(), extra, run)
	kit.Must(t, os.WriteFile(starter+".part", []byte(script), 0o755))
	kit.Must(t, os.Rename(starter+".part", starter))
	await(kafkaIsReady)
	servesARecord(t, clients)
}

func TestTheStartOfTestcontainers(t *testing.T) {
	tryTheStartForApachesImage(t, t.TempDir(), runScript(t), func(env []string, command ...string) func(string) {
		_, await := start(t, imageEnv(t, env...), command...)
		return await
	})
}

// A generic container learns its mapped port only once it runs, and then has the broker advertise that.
func TestTheRecipeForAGenericContainer(t *testing.T) {
	addr, http := cluster.FreeAddr(), cluster.FreeAddr()
	env := imageEnv(t, "KAFKA_LISTENERS=PLAINTEXT://"+addr, "KAFKA_ADVERTISED_LISTENERS=PLAINTEXT://"+cluster.FreeAddr(),
		"KAFKA_MINIKAFKA_HTTP_LISTENER="+http)
	broker, await := start(t, env, runScript(t), "--topic", "t")
	await(kafkaIsReady)
	for _, line := range []string{"minikafka wait --timeout 2s " + addr, "minikafka node advertise 1 " + addr + " --http " + http} {
		cmd := exec.Command("sh", "-c", line)
		cmd.Env, cmd.Stderr = env, t.Output()
		kit.Must(t, cmd.Run())
	}
	servesARecord(t, addr)
	kit.Must(t, broker.Process.Signal(syscall.SIGTERM)) // As docker stop does, to the first process alone.
	kit.Must(t, broker.Wait())
}

// The defaults name port 9092 and a folder of the system, so a stand-in for minikafka reports them.
func TestTheImagesDefaults(t *testing.T) {
	bin := t.TempDir()
	standIn := "#!/bin/sh\necho \"$KAFKA_ADVERTISED_LISTENERS|$KAFKA_LOG_DIRS|$KAFKA_MINIKAFKA_HTTP_LISTENER\"\n"
	kit.Must(t, os.WriteFile(filepath.Join(bin, "minikafka"), []byte(standIn), 0o755))
	for given, want := range map[string]string{
		"NOTHING=": "PLAINTEXT://localhost:9092|/var/lib/kafka/data|",
		"KAFKA_LISTENERS=C://:9093,OUT://0.0.0.0:9092":         "OUT://localhost:9092|/var/lib/kafka/data|",
		"KAFKA_LISTENERS=PLAINTEXT://kafka:9092":               "|/var/lib/kafka/data|",
		"KAFKA_ADVERTISED_LISTENERS=A://h:1":                   "A://h:1|/var/lib/kafka/data|",
		"KAFKA_CONTROLLER_QUORUM_VOTERS=1@localhost:9093":      "PLAINTEXT://localhost:9092|/var/lib/kafka/data|",
		"KAFKA_CONTROLLER_QUORUM_VOTERS=1@a:9093":              "|/var/lib/kafka/data|",
		"KAFKA_CFG_CONTROLLER_QUORUM_VOTERS=1@a:9093,2@b:9093": "|/var/lib/kafka/data|",
		"KAFKA_CFG_LOG_DIRS=/d":                                "PLAINTEXT://localhost:9092|/d|",
		"MINIKAFKA_HTTP_TOKEN=secret":                          "PLAINTEXT://localhost:9092|/var/lib/kafka/data|0.0.0.0:8092",
	} {
		cmd := exec.Command(runScript(t))
		cmd.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), given}
		out, err := cmd.Output()
		kit.Must(t, err)
		kit.Equal(t, given, strings.TrimSpace(string(out)), want)
	}
}
