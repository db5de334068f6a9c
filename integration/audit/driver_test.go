//go:build unix && long

package audit

// A driver is a small application that lasts for many rounds, since a JVM is slow to start. It takes one order a line,
// makes a client for it, and answers with one line. A record is KEY=VALUE, and a group is named after its topic.
//
//	write TOPIC HOW RECORD…            Awaits each record, and answers with those that were acknowledged.
//	burst TOPIC HOW RECORD…            The same, without awaiting each.
//	transact TOPIC commit|leave RECORD…
//	read TOPIC PROTOCOL COUNT SEEK     Reads and commits, from SEEK unless that is 0. Answers with each PARTITION:OFFSET.
//
// HOW is safe, retrying (without idempotence), once (without retries), acks1, or scattering (not Java's partitioner).

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "franz-go" {
		driveFranzGo(context.Background())
		return
	}
	m.Run()
}

type driver struct {
	command, env []string
	output       io.Writer // Gets each order and answer, and the standard error.

	process *exec.Cmd // Nil until the next order.
	orders  io.Writer
	answers *bufio.Reader
	stderr  strings.Builder
}

func (d *driver) ask(t *testing.T, words ...string) []string {
	t.Helper()
	if d.process == nil {
		d.start(t)
	}
	process := d.process.Process
	defer time.AfterFunc(time.Minute, func() { _ = process.Kill() }).Stop()
	fmt.Fprintln(d.output, time.Now().Format(time.StampMilli), "order:", words)
	_, _ = fmt.Fprintln(d.orders, strings.Join(words, " ")) // If it has ended, there is no answer.
	answer, err := d.answers.ReadString('\n')
	if err != nil {
		t.Fatalf("no answer to %q:\n%s", words, d.kill())
	}
	fmt.Fprint(d.output, time.Now().Format(time.StampMilli), " answer: ", answer)
	return strings.Fields(answer)
}

func (d *driver) start(t *testing.T) {
	t.Helper()
	process := exec.Command(d.command[0], d.command[1:]...)
	d.stderr.Reset()
	process.Env, process.Stderr = append(os.Environ(), d.env...), io.MultiWriter(&d.stderr, d.output)
	orders, err := process.StdinPipe()
	kit.Must(t, err)
	answers, err := process.StdoutPipe()
	kit.Must(t, err)
	kit.Must(t, process.Start())
	d.process, d.orders, d.answers = process, orders, bufio.NewReader(answers)
}

// kill returns what the driver wrote to its standard error.
func (d *driver) kill() (complaints string) {
	if d.process == nil {
		return ""
	}
	_ = d.process.Process.Kill() // It may have ended.
	_ = d.process.Wait()
	d.process = nil
	return d.stderr.String()
}

// commands builds the drivers, and returns how to start each with the environment that they need.
func commands(t *testing.T) (byLibrary map[string][]string, env []string) {
	t.Helper()
	run := func(command ...string) string {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Stderr = t.Output()
		out, err := cmd.Output()
		kit.Must(t, err)
		return strings.TrimSpace(string(out))
	}
	home, built, jars := run("../clients/install"), t.TempDir(), os.Getenv("KAFKA_HOME")+"/libs/*"
	run("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", jars, "-d", built, "testdata/App.java")
	run("go", "build", "-C", "../clients/testdata/goclients", "-o", built+"/goclients", "./audit")
	java := func(kind string) []string {
		return []string{
			"java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.io.tmpdir=" + built,
			"-Dlog4j2.level=OFF", "-cp", built + ":" + jars, "App", kind,
		}
	}
	return map[string][]string{
		"Java":       java("clients"),
		"Streams":    java("streams"),
		"librdkafka": {home + "/venv/bin/python", "testdata/with_librdkafka.py"},
		"aiokafka":   {home + "/venv/bin/python", "testdata/with_aiokafka.py"},
		"KafkaJS":    {"node", "testdata/with_kafkajs.js"},
		"Sarama":     {built + "/goclients", "sarama"},
		"kafka-go":   {built + "/goclients", "kafka-go"},
		"franz-go":   {os.Args[0], "franz-go"},
	}, []string{"NODE_PATH=" + home + "/node_modules"}
}
