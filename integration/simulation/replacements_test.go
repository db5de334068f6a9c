//go:build unix

package simulation

// These histories need a process that can be killed at any instant, so they run the real binary on a real disk.
// SIM_BINARY names another build to try them on.

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/internal/testkit/evidence"
)

// contents are the values in each topic, in order.
type contents map[string][]string

func (c contents) clone() contents {
	copied := contents{}
	for topic, values := range c {
		copied[topic] = slices.Clone(values)
	}
	return copied
}

func (c contents) String() (text string) {
	for _, topic := range slices.Sorted(maps.Keys(c)) {
		values := c[topic]
		text += fmt.Sprintf("%s has %d, ending with %v; ", topic, len(values), values[max(len(values)-3, 0):])
	}
	return text
}

func (c contents) equal(other contents) bool { return maps.EqualFunc(c, other, slices.Equal) }

// process is one minikafka on a folder that it keeps.
type process struct {
	t         *testing.T
	binary    string
	args      []string
	log       *os.File // What all its runs printed, and between that the subcommands that it was given.
	command   *exec.Cmd
	bootstrap string
	http      string
}

var readyLine = regexp.MustCompile(`bootstrap=(\S+).* http=(\S+)`)

func (p *process) start() {
	p.t.Helper()
	p.command = exec.Command(p.binary, append([]string{"--port", "0", "--http", "127.0.0.1:0"}, p.args...)...)
	p.command.SysProcAttr = cluster.DieWithParent()
	p.command.Stderr = p.log
	fmt.Fprintln(p.log, "== start", p.args)
	out, err := p.command.StdoutPipe()
	kit.Must(p.t, err)
	kit.Must(p.t, p.command.Start())
	line, _ := bufio.NewReader(out).ReadString('\n')
	found := readyLine.FindStringSubmatch(line)
	if found == nil {
		p.kill()
		printed, _ := os.ReadFile(p.log.Name())
		p.t.Fatalf("the broker did not start:\n%s", printed)
	}
	p.bootstrap, p.http = found[1], found[2]
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // It may have ended already.
	_ = p.command.Wait()
}

func (p *process) subcommand(args ...string) *exec.Cmd {
	fmt.Fprintln(p.log, "== minikafka", args)
	command := exec.Command(p.binary, args...)
	command.Env = append(os.Environ(), "MINIKAFKA_HTTP="+p.http)
	return command
}

func (p *process) run(args ...string) string {
	p.t.Helper()
	var problem strings.Builder
	command := p.subcommand(args...)
	command.Stderr = &problem
	out, err := command.Output()
	if err != nil {
		p.t.Fatalf("minikafka %v: %v\n%s", args, err, &problem)
	}
	return string(out)
}

func (p *process) read() contents {
	p.t.Helper()
	found := contents{}
	listed := p.run("topic", "list")
	for _, topic := range []string{"orders", "users", "mine"} {
		if strings.Contains(listed, topic) {
			found[topic] = strings.Fields(p.run("consume", topic))
		}
	}
	return found
}

// replacementHistory keeps what the cluster must hold beside the cluster itself.
type replacementHistory struct {
	*process
	random   *rand.Rand
	dir      string
	fixtures contents
	want     contents
	archives map[string]contents // By path.
	written  int

	// An idempotent producer, which outlives every replacement until it is refused.
	producerID int64
	sequence   int32
}

func TestHistoriesOfReplacements(t *testing.T) {
	forSeeds(t, setting(t, "SIM_SEED", 1), setting(t, "SIM_HISTORIES", 2), simulateReplacements)
}

func simulateReplacements(t *testing.T, seed uint64) {
	binary := os.Getenv("SIM_BINARY")
	if binary == "" {
		var err error
		binary, err = cluster.Minikafka()
		kit.Must(t, err)
	}
	h := &replacementHistory{random: rand.New(rand.NewPCG(seed, 1)), dir: evidence.Dir(t), archives: map[string]contents{}}
	h.begin(t, binary, []string{"3", "1"}[seed%2])
	for range 8 {
		h.write()
		h.step()
	}
}

// begin saves another cluster, whose producer must not be taken for ours, and then starts the one under test.
func (h *replacementHistory) begin(t *testing.T, binary, brokers string) {
	h.fixtures = contents{}
	fixturesDir := filepath.Join(h.dir, "fixtures")
	kit.Must(t, os.Mkdir(fixturesDir, 0o755))
	for _, topic := range []string{"orders", "users"} {
		var lines strings.Builder
		for i := range 2000 {
			h.fixtures[topic] = append(h.fixtures[topic], fmt.Sprint("fixture-", i))
			fmt.Fprintf(&lines, `{"value": "fixture-%d", "timestamp": "-1h"}`+"\n", i)
		}
		kit.Must(t, os.WriteFile(filepath.Join(fixturesDir, topic+".jsonl"), []byte(lines.String()), 0o644))
	}
	for _, data := range []string{"other", "data"} {
		h.process = &process{t: t, binary: binary, log: evidence.Log(t, filepath.Join(h.dir, data+".log")), args: []string{
			"--brokers", brokers, "--data", filepath.Join(h.dir, data), "--fixtures", fixturesDir, "--topic", "mine:1",
		}}
		h.start()
		t.Cleanup(h.kill)
		h.newProducer()
		h.want = h.fixtures.clone()
		h.want["mine"] = nil
		if data == "other" {
			h.write()
			h.save()
			h.kill()
		}
	}
}

// askAny gives a request to each broker in turn, until one answers with an error code that is not retriable.
func askAny[Resp kmsg.Response](p *process, req kmsg.Request, code func(Resp) int16) (resp Resp) {
	kit.Eventually(p.t, func() error {
		for addr := range strings.SplitSeq(p.bootstrap, ",") {
			conn, err := cluster.Dial(addr)
			kit.Must(p.t, err)
			answer, err := conn.Do(req)
			kit.Must(p.t, errors.Join(err, conn.Close()))
			resp = answer.(Resp)
			if !kerr.IsRetriable(kerr.ErrorForCode(code(resp))) {
				return nil
			}
		}
		return kerr.ErrorForCode(code(resp))
	})
	return resp
}

func (h *replacementHistory) newProducer() {
	resp := askAny(h.process, &kmsg.InitProducerIDRequest{}, func(r *kmsg.InitProducerIDResponse) int16 { return r.ErrorCode })
	kit.Code(h.t, "InitProducerId", resp.ErrorCode, nil)
	h.producerID, h.sequence = resp.ProducerID, 0
}

func (h *replacementHistory) produce(value string) error {
	batch := kit.NewBatch(kit.Record{Value: []byte(value)})
	batch.ProducerID, batch.ProducerEpoch, batch.FirstSequence = h.producerID, 0, h.sequence
	fmt.Fprintf(h.log, "== produce %s as producer %d with sequence %d\n", value, h.producerID, h.sequence)
	h.sequence++
	code := func(r *kmsg.ProduceResponse) int16 { return r.Topics[0].Partitions[0].ErrorCode }
	return kerr.ErrorForCode(code(askAny(h.process, kit.ProduceRequest("mine", 0, -1, kit.Encode(batch)), code)))
}

// write may be refused, since a replacement has taken the producer's sequence back. But it must not vanish.
func (h *replacementHistory) write() {
	h.written++
	value := fmt.Sprint("written-", h.written)
	if h.produce(value) != nil {
		h.newProducer()
		kit.Must(h.t, h.produce(value))
	}
	h.want["mine"] = append(h.want["mine"], value)
	h.expect("a write", h.want)
}

func (h *replacementHistory) save() {
	path := filepath.Join(h.dir, fmt.Sprintf("%d.tar", len(h.archives)))
	h.run("snapshot", "save", path)
	h.archives[path] = h.want.clone()
}

func (h *replacementHistory) step() {
	afresh := h.fixtures.clone()
	afresh["mine"] = nil
	switch h.random.IntN(6) {
	case 0:
		h.save()
	case 1:
		h.replace(afresh, "reset", "--yes")
	case 2:
		h.replace(afresh, "reset", "--yes", "--keep-topics")
	case 3: // The new fixtures are an hour old, whatever was skipped before.
		h.run("advance", "--yes", "8d")
		h.want = contents{"orders": nil, "users": nil, "mine": nil}
		h.replace(afresh, "reset", "--yes", "--keep-topics")
		h.run("advance", "--yes", "1s")
		h.expect("a second after the reset", h.want)
	default:
		paths := slices.Sorted(maps.Keys(h.archives))
		path := paths[h.random.IntN(len(paths))]
		h.replace(h.archives[path].clone(), "snapshot", "load", "--yes", path)
	}
}

// replace runs a subcommand, and every other time kills the broker before, during or after its work.
func (h *replacementHistory) replace(after contents, args ...string) {
	what := strings.Join(args, " ")
	if h.random.IntN(2) == 0 {
		h.run(args...)
		h.expect(what, after)
		return
	}
	command := h.subcommand(args...)
	kit.Must(h.t, command.Start())
	delay := time.Duration(h.random.IntN(120)) * time.Millisecond
	time.Sleep(delay) // It picks the instant of the crash. Any instant must do.
	h.kill()
	confirmed := command.Wait() == nil
	h.start()
	what += fmt.Sprint(", killed after ", delay)
	if confirmed {
		h.expect(what, after)
	} else {
		h.expect(what, after, h.want)
	}
}

// expect takes whichever of the outcomes the cluster has as what it must hold from now on.
func (h *replacementHistory) expect(what string, outcomes ...contents) {
	h.t.Helper()
	got := h.read()
	if !slices.ContainsFunc(outcomes, got.equal) {
		h.t.Fatalf("after %s:\n got %v\nwant one of %q", what, got, outcomes)
	}
	h.want = got
}

func TestSavingAndLoadingNeedNoDescriptorForEachPartition(t *testing.T) {
	binary, err := cluster.Minikafka()
	kit.Must(t, err)
	limited := filepath.Join(t.TempDir(), "limited")
	kit.Must(t, os.Symlink(binary, limited+".real"))
	kit.Must(t, os.WriteFile(limited, []byte("#!/bin/sh\nulimit -n 256 && exec \"$0.real\" \"$@\"\n"), 0o755))
	dir := evidence.Dir(t)
	t.Setenv("TMPDIR", dir) // A broker that is killed leaves its ephemeral folder behind.
	log := evidence.Log(t, filepath.Join(dir, "broker.log"))
	p := &process{t: t, binary: limited, log: log, args: []string{"--ephemeral", "--topic", "mine:400"}}
	p.start()
	defer p.kill()
	p.run("produce", "mine", "--count", "4000")
	before := p.read()
	path := filepath.Join(t.TempDir(), "state.tar")
	p.run("snapshot", "save", path)
	p.run("reset")
	p.run("snapshot", "load", path)
	if got := p.read(); !got.equal(before) || len(got["mine"]) < 4000 {
		t.Errorf("got %v, want %v", got, before)
	}
}
