//go:build unix

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/home"
	"github.com/minikafka/minikafka/internal/disk"
)

// onAnyPorts begins a project's file.
const onAnyPorts = "port = 0\nhttp = '127.0.0.1:0'\n"

// project makes a project beside the sandbox's others, whose broker ends with the test.
func (s *sandbox) project(text string) *sandbox {
	p := *s
	p.dir = s.t.TempDir()
	p.edit(text)
	s.t.Cleanup(func() {
		h := home.Home{Root: p.dir}
		p.must(h.Stop(context.Background()))
		if said, _ := os.ReadFile(h.Path(stderrFile)); strings.Contains(string(said), "goroutine ") {
			s.t.Errorf("the broker panicked or raced:\n%s", said)
		}
	})
	return &p
}

func (s *sandbox) edit(text string) { s.write("minikafka.toml", onAnyPorts+text) }

// do runs a command that must succeed, and returns its stdout and stderr.
func (s *sandbox) do(line string) string {
	s.t.Helper()
	p := s.launch(line)
	return p.ends(0) + p.stderr.String()
}

func (s *sandbox) broker() *home.Broker {
	s.t.Helper()
	b, err := home.Home{Root: s.dir}.Broker(s.ctx)
	s.must(err)
	return b
}

func (s *sandbox) same(what, got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Fatalf("%s: got\n%s\nwant\n%s", what, got, want)
	}
}

func TestEachProjectsCommandsReachItsOwnBrokerOrNone(t *testing.T) {
	s := newSandbox(t)
	shop, bank := s.project("[topics.orders]"), s.project("[topics.orders]")
	shop.refuses("topic list", "is down", "minikafka up")
	shop.do("up")
	bank.launch("").ready() // In a terminal.
	bank.do("produce orders --count 1")

	below := *shop
	below.dir = filepath.Join(shop.dir, "src")
	s.must(os.Mkdir(below.dir, 0o700))
	below.do("topic delete orders")
	bank.has(bank.do("consume orders"), "record")

	shop.has(shop.do("topic list --http "+bank.broker().HTTP), "orders")
	below.env = append(slices.Clone(s.env), "MINIKAFKA_HTTP="+bank.broker().HTTP)
	below.has(below.do("topic list"), "orders")
	below.has(below.do("topic list --http "+shop.broker().HTTP), "no topics")

	bank.has(bank.do("up"), "runs in a terminal")
	bank.refuses("logs", "runs in a terminal")
	for _, p := range []*sandbox{shop, bank} {
		p.do("wait")
		p.do("down")
		for _, line := range []string{"topic delete orders", "env", "wait --timeout 50ms"} {
			p.refuses(line, "is down")
		}
		p.has(p.do("down"), "No broker")
	}
}

func TestAPlainFolderFindsTheBrokerOfItsTerminal(t *testing.T) {
	s := newSandbox(t)
	p := s.serve("--ephemeral --port 0 --topic orders")
	s.serve("--ephemeral --port 0").stop(os.Interrupt) // A second one neither takes its place nor clears it.
	s.same("the broker", s.broker().HTTP, p.http)
	s.has(s.do("topic list"), "orders")
	p.stop(os.Interrupt)
	s.leftNothing()
}

func TestAddressesAndDataOutlastARestartAndAKill(t *testing.T) {
	s := newSandbox(t).project("brokers = 3\nschema-registry = true\ntls = true\nuser = 'ann:hunter2'\n" +
		"[topics.orders]\nreplicas = 3\n")
	s.do("up")
	s.do("produce orders --count 2")
	env := s.do("env")
	s.has(env, "export KAFKA_BOOTSTRAP_SERVERS=localhost:", "SCHEMA_REGISTRY_URL=https://", "ca.pem")
	clientSettings := s.do("client-settings")
	kill := func() {
		s.must(syscall.Kill(s.broker().PID, syscall.SIGKILL))
		s.must(home.Home{Root: s.dir}.Stop(s.ctx)) // It only waits.
	}
	for _, end := range []func(){func() { s.do("down") }, kill} {
		end()
		s.refuses("status", "is down")
		s.do("up")
		s.do("wait")
		s.same("the variables", s.do("env"), env)
		s.same("a client's settings", s.do("client-settings"), clientSettings)
		s.same("the records", fmt.Sprint(strings.Count(s.do("consume orders"), "record")), "2")
	}
	s.has(s.do("logs"), "data folder", "stopping")
	for _, dir := range []string{"minikafka-data", ".minikafka"} {
		rules, err := os.ReadFile(filepath.Join(s.dir, dir, ".gitignore"))
		s.must(err)
		s.has(string(rules), "\n*\n")
	}
}

func TestAProcessThatHasADeadBrokersIdIsLeftAlone(t *testing.T) {
	s := newSandbox(t).project("")
	s.do("up")
	dead := s.broker()
	s.do("down")
	other := exec.CommandContext(s.ctx, "sleep", "60")
	s.must(other.Start())
	dead.PID = other.Process.Pid
	s.must(home.Write(home.Home{Root: s.dir}, "broker.json", dead))
	s.has(s.do("down"), "No broker")
	s.do("up")
	s.do("down")
	s.must(other.Process.Signal(syscall.SIGUSR1))
	s.has(fmt.Sprint(other.Wait()), "user defined signal 1")
}

func TestUpsAtOnceStartOneBroker(t *testing.T) {
	s := newSandbox(t).project("")
	ups := []*process{s.launch("up"), s.launch("up"), s.launch("up")}
	first := ups[0].ends(0)
	for _, up := range ups[1:] {
		s.same("the ready line", up.ends(0), first)
	}
	s.same("starts", fmt.Sprint(strings.Count(s.do("logs"), "data folder")), "1")
}

func TestUpFailsWithTheReason(t *testing.T) {
	s := newSandbox(t).project("")
	_, port := s.listen()
	s.refuses(fmt.Sprint("up --port ", port), fmt.Sprint(port), "in use")
	s.has(s.do("logs"), "in use")
	s.do("up")
	s.edit("brokres = 3")
	s.refuses("up", "minikafka.toml:3: brokres", "brokers")
	s.do("status") // A broken file stands in the way of nothing else.
	s.do("down")
}

func TestASecondUpAppliesTheEditedFile(t *testing.T) {
	s := newSandbox(t).project("[topics.orders]\npartitions = 2\nconfigs = {'segment.ms' = 600000}\n[topics.old]")
	s.do("up")
	s.do("produce orders --count 4")
	pid := s.broker().PID
	s.has(s.do("up"), "nothing was changed")

	s.edit("[topics.orders]\npartitions = 3\nconfigs = {'retention.ms' = 3600000}\n[topics.new]")
	s.has(s.do("up"), "topic orders: partitions: 2 -> 3", "retention.ms: not set -> 3600000",
		"segment.ms: 600000 -> not set", "topic new: added", "topic old is no longer in the file")
	s.same("the process", fmt.Sprint(s.broker().PID), fmt.Sprint(pid))

	const edited = "[topics.orders]\npartitions = 1\nconfigs = {'retention.ms' = 3600000}\n"
	s.edit(edited + "[settings]\n'num.partitions' = 5\n'ssl.key.password' = 'hunter2'")
	said := s.do("up")
	s.has(said, "num.partitions: not set -> 5", "ssl.key.password: changed", "partitions cannot change from 3 to 1")
	if strings.Contains(said, "hunter2") {
		t.Errorf("it printed the password:\n%s", said)
	}
	s.has(strings.Join(strings.Fields(s.do("topic create more")), " "), "more 5")

	s.edit("brokers = 3\n" + edited)
	s.refuses("up", "brokers cannot change from 1 to 3")
	s.same("the records", fmt.Sprint(strings.Count(s.do("consume orders"), "record")), "4")
}

func TestAResetReturnsToTheEditedTopics(t *testing.T) {
	s := newSandbox(t).project("[topics.old]")
	s.do("up")
	s.edit("[topics.new]")
	s.do("up")
	s.do("reset --yes")
	s.same("the topics", strings.Join(strings.Fields(s.do("topic list"))[4:], " "), "new 1 1 -")
}

func TestUpAsksBeforeItDeletesRecords(t *testing.T) {
	s := newSandbox(t).project("[topics.orders]\n[topics.empty]")
	s.do("up")
	s.do("produce orders --count 1")
	before := s.do("config orders")
	for _, text := range []string{
		"[topics.orders.configs]\n'retention.ms' = 1000", "[topics.orders.configs]\n'cleanup.policy' = 'compact'",
		"[settings]\n'log.retention.bytes' = 1",
	} {
		s.edit(text)
		s.refuses("up", "topic orders: ", "would delete", "Go on?", "--yes")
		s.same("the settings", s.do("config orders"), before)
	}
	s.do("down")
	s.refuses("up", "would delete", "nothing was changed")
	s.edit("[topics.empty.configs]\n'retention.ms' = 1000")
	s.do("up")
	s.edit("[topics.orders.configs]\n'retention.ms' = 1000")
	s.has(s.do("up --yes"), "retention.ms: not set -> 1000")

	s.do("up --ephemeral")
	s.refuses("up --ephemeral --trace", "all of its records")
}

func TestATopicFlagDoesNotMakeUpForgetTheFilesTopic(t *testing.T) {
	s := newSandbox(t).project("[topics.orders]\nconfigs = {'segment.ms' = 600000}")
	s.do("up")
	s.do("up --topic orders:5")
	s.edit("[topics.orders]")
	if said := s.do("up"); strings.Contains(said, "added") || !strings.Contains(said, "segment.ms: 600000 -> not set") {
		t.Errorf("it said:\n%s", said)
	}
}

func TestATopicFlagThatDiffersFromTheKeptTopicIsWarnedOf(t *testing.T) {
	s := newSandbox(t).project("")
	s.do("up --topic orders:2")
	s.has(s.do("up --topic orders:6"), "orders differs", "partitions is 2, not 6")
	s.do("down")
	p := s.serve("--topic orders:2:1:retention.ms=5")
	p.stop(os.Interrupt)
	s.has(p.stderr.String(), "WARN", "retention.ms is unset, not 5")
}

func TestABrokerWhoseHomeIsDeletedStops(t *testing.T) {
	s := newSandbox(t).project("")
	s.do("up")
	addr := s.broker().Bootstrap[0]
	s.must(os.RemoveAll(filepath.Join(s.dir, ".minikafka")))
	for { // Until the data folder is free too.
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			conn.Close()
		} else if !disk.IsLocked(filepath.Join(s.dir, "minikafka-data", ".lock")) {
			return
		}
		s.must(s.ctx.Err())
		time.Sleep(10 * time.Millisecond)
	}
}

func TestLogsFollowThroughARestart(t *testing.T) {
	s := newSandbox(t).project("")
	s.do("up")
	logs := s.launch("logs -f")
	s.do("down")
	s.do("up")
	for starts := 0; starts < 2; {
		line, err := logs.stdout.ReadString('\n')
		s.must(err)
		starts += strings.Count(line, "data folder")
	}
}

func TestAFolderWithTheUsersFilesIsNotHiddenFromGit(t *testing.T) {
	s := newSandbox(t)
	s.write("notes.txt", "mine")
	s.serve("--port 0 --data .").stop(os.Interrupt)
	s.serve("--port 0 --data fresh").stop(os.Interrupt)
	ignoring, _ := filepath.Glob(filepath.Join(s.dir, ".gitignore"))
	s.same("what ignores itself", fmt.Sprint(ignoring), "[]")
	s.has(s.files(s.dir), "fresh/.gitignore")
}

func TestAShellReadsBackWhatEnvPrints(t *testing.T) {
	s := newSandbox(t)
	const value = `it's "$HOME" \ `
	out, err := exec.CommandContext(s.ctx, "sh", "-c", assignment("sh", "A", value)+"; printenv A").Output()
	s.must(err)
	s.same("the value", string(out), value+"\n")
	s.same("dotenv", assignment("dotenv", "A", "http://a:1,b:2")+assignment("dotenv", "B", ""), "A=http://a:1,b:2B=")
	s.same("powershell", assignment("powershell", "A", "it's"), "$env:A = 'it''s'")
}

func TestWaitTakesTheHTTPAddressAsOtherSubcommandsDo(t *testing.T) {
	s := newSandbox(t)
	p := s.serve("--ephemeral --port 0")
	mute, _ := s.listen()
	s.env = append(s.env, "KAFKA_BOOTSTRAP_SERVERS="+mute.Addr().String())
	s.do("wait --http " + p.http)
	s.env[len(s.env)-1] = "KAFKA_BOOTSTRAP_SERVERS=" + p.addrs[0]
	s.refuses("wait --timeout 50ms --http "+mute.Addr().String(), mute.Addr().String())
	s.env[len(s.env)-1] = "MINIKAFKA_HTTP=" + mute.Addr().String()
	s.refuses("wait --timeout 50ms", mute.Addr().String())
}

func TestASecondUpLoadsANewFixtureAndOnlyThat(t *testing.T) {
	s := newSandbox(t).project("fixtures = '.'")
	s.write("orders.jsonl", `{"value":"tea"}`)
	s.do("up")
	s.write("users.jsonl", `{"value":"ann"}`)
	s.has(s.do("up"), "users.jsonl")
	s.same("the records", s.do("consume orders")+s.do("consume users"), "tea\nann\n")
}

func TestAProjectIsTheSameThroughALink(t *testing.T) {
	s := newSandbox(t).project("")
	s.do("up")
	linked := *s
	linked.dir = filepath.Join(t.TempDir(), "link")
	linked.env = append(slices.Clone(s.env), "PWD="+linked.dir)
	s.must(os.Symlink(s.dir, linked.dir))
	s.has(linked.do("up"), "nothing was changed")
}
