//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	lineCount = 500_000

	figureProduceLines = "produce lines, records/s"
	figureConsumeLines = "consume lines, records/s"
	figureConsumeJSON  = "consume --json, records/s"
	figureProduceJSON  = "produce --format jsonl, records/s"
	figureFixtures     = "load fixtures, records/s"
	figureDecode       = "consume --decode, records/s"

	lineSchema = `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"},
		{"name": "user", "type": "string"}, {"name": "item", "type": "string"}, {"name": "note", "type": "string"}]}`
)

//go:embed decode.py
var decodeScript string

// The peers of the subcommands. They run against the same broker.
var kcatPeer, pythonPeer = newBroker("kcat", ""), newBroker("python", "")

// recordCommands times produce, consume and fixtures on lines of about 100 bytes. kcat's figure is always its pace with
// plain lines. It needs kcat, and a $PYTHON or python3 that has confluent-kafka[avro].
func recordCommands(b *broker) {
	if b.name == "kafka" {
		return
	}
	w := &workshop{broker: b, dir: must(os.MkdirTemp("", "bench"))}
	defer os.RemoveAll(w.dir)
	w.writeLines("lines", lineCount)
	stop := w.serve()
	defer stop()
	count := strconv.Itoa(lineCount)
	written := w.run("lines", "", w.own("produce", "plain"))
	read := w.run("", "out", w.own("consume", "plain"))
	w.checkSame("out", "lines")
	printed := w.run("", "fixtures/loaded.jsonl", w.own("consume", "plain", "--json"))
	parsed := w.run("fixtures/loaded.jsonl", "", w.own("produce", "parsed", "--format", "jsonl"))
	w.run("", "out", w.own("consume", "parsed"))
	w.checkSame("out", "lines")
	check(os.WriteFile(w.path("order.avsc"), []byte(lineSchema), 0o644))
	w.run("", "", w.own("schema", "register", "avro-value", w.path("order.avsc")))
	w.run("lines", "", w.own("produce", "avro", "--subject", "avro-value"))
	decoded := w.run("", "out", w.own("consume", "avro", "--decode"))
	w.checkSame("out", "lines")
	written.report(b, figureProduceLines)
	read.report(b, figureConsumeLines)
	printed.report(b, figureConsumeJSON)
	parsed.report(b, figureProduceJSON)
	w.loadFixtures().report(b, figureFixtures)
	decoded.report(b, figureDecode)
	if b.name != ours {
		return
	}
	w.run("lines", "", []string{"kcat", "-b", w.ready["bootstrap"], "-P", "-t", "kcat"}).
		report(kcatPeer, figureProduceLines, figureProduceJSON, figureFixtures)
	// With a count, kcat does not wait out a last fetch to learn that the topic has ended.
	w.run("", "out", []string{"kcat", "-b", w.ready["bootstrap"], "-C", "-q", "-t", "kcat", "-c", count}).
		report(kcatPeer, figureConsumeLines, figureConsumeJSON)
	w.checkSame("out", "lines")
	python := cmp.Or(os.Getenv("PYTHON"), "python3")
	w.run("", "out", []string{python, "-c", decodeScript, w.ready["bootstrap"], w.ready["registry"], "avro", count}).
		report(pythonPeer, figureDecode)
	w.checkSame("out", "lines")
	w.reportMemory()
}

// reportMemory repeats the work at ten times the size.
func (w *workshop) reportMemory() {
	w.writeLines("lines", 10*lineCount)
	report := func(name string, mib float64) { w.report(name+", ten times the lines: peak memory, MiB", mib) }
	report("produce", w.run("lines", "", w.own("produce", "large")).peakMiB)
	report("consume", w.run("", "", w.own("consume", "large")).peakMiB)
	report("consume --json", w.run("", "fixtures/loaded.jsonl", w.own("consume", "large", "--json")).peakMiB)
	report("produce --format jsonl", w.run("fixtures/loaded.jsonl", "", w.own("produce", "large", "--format", "jsonl")).peakMiB)
	report("their broker", peakMiB(w.pid))
	report("load fixtures", w.loadFixtures().peakMiB)
}

// workshop is a folder of inputs and outputs, and the broker that commands run against.
type workshop struct {
	*broker
	dir   string
	pid   int
	ready map[string]string // The fields of its ready line.
}

func (w *workshop) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workshop) writeLines(name string, count int) {
	file := must(os.Create(w.path(name)))
	defer file.Close()
	out := bufio.NewWriter(file)
	for i := range count {
		fmt.Fprintf(out, `{"id":%d,"user":"user-%d","item":"green tea","note":"%038d"}`+"\n", i, i%1000, i*7919)
	}
	check(out.Flush())
}

func (w *workshop) checkSame(name, other string) {
	if !bytes.Equal(must(os.ReadFile(w.path(name))), must(os.ReadFile(w.path(other)))) {
		panic("what was read is not what was written")
	}
}

// serve returns once the broker is ready.
func (w *workshop) serve(flags ...string) (stop func()) {
	cmd := exec.Command(w.command, append([]string{
		"serve", "--ephemeral", "--no-project", "--port=0", "--http=127.0.0.1:0", "--schema-registry=127.0.0.1:0",
	}, flags...)...)
	out := must(cmd.StdoutPipe())
	check(cmd.Start())
	w.pid, w.ready = cmd.Process.Pid, map[string]string{}
	for field := range strings.FieldsSeq(must(bufio.NewReader(out).ReadString('\n'))) {
		name, value, _ := strings.Cut(field, "=")
		w.ready[name] = value
	}
	return func() {
		check(cmd.Process.Signal(os.Interrupt))
		check(cmd.Wait())
	}
}

func (w *workshop) own(args ...string) []string {
	return append(append([]string{w.command}, args...), "--http", w.ready["http"])
}

// cost is what one job took. Its CPU time has the broker's too.
type cost struct{ seconds, cpuSeconds, peakMiB float64 }

func (c cost) report(to *broker, figures ...string) {
	for _, figure := range figures {
		to.report(figure, lineCount/c.seconds)
		to.report(strings.TrimSuffix(figure, "records/s")+"CPU ms", 1000*c.cpuSeconds)
	}
}

// run takes the names of the files for stdin and stdout. An empty one is the null device.
func (w *workshop) run(input, output string, command []string) (c cost) {
	cmd := exec.Command(command[0], command[1:]...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if input != "" {
		cmd.Stdin = must(os.Open(w.path(input)))
		defer cmd.Stdin.(io.Closer).Close()
	}
	if output != "" {
		check(os.MkdirAll(filepath.Dir(w.path(output)), 0o755))
		cmd.Stdout = must(os.Create(w.path(output)))
		defer cmd.Stdout.(io.Closer).Close()
	}
	began, brokerBefore := time.Now(), cpuSecondsOf(w.pid)
	check(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for look := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-look: // The peak that wait reports would have the memory of this process in it.
			c.peakMiB = max(c.peakMiB, peakMiB(cmd.Process.Pid))
		case err := <-ended:
			if err != nil {
				panic(fmt.Errorf("%s: %w\n%s", command[0], err, &stderr))
			}
			c.seconds = time.Since(began).Seconds()
			c.cpuSeconds = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			c.cpuSeconds += cpuSecondsOf(w.pid) - brokerBefore
			return c
		}
	}
}

// loadFixtures times the start of another broker.
func (w *workshop) loadFixtures() cost {
	other := &workshop{broker: w.broker, dir: w.dir}
	began := time.Now()
	stop := other.serve("--fixtures", w.path("fixtures"))
	defer stop()
	c := cost{time.Since(began).Seconds(), cpuSecondsOf(other.pid), peakMiB(other.pid)}
	other.run("", "", other.own("wait", "--topic", "loaded", "--records", strconv.Itoa(lineCount)))
	return c
}

// peakMiB is 0 for a process that has ended.
func peakMiB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	var kib float64
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	_, _ = fmt.Sscan(string(rest), &kib)
	return kib / 1024
}
