//go:build unix && long

package lessons

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// patience is for one block, on a machine that runs several JVMs at once.
const patience = 2 * time.Minute

// nowhere is the broker's address while there is none, so that no command falls back on the default one.
const nowhere = "127.0.0.1:0"

// onFreePorts stands in a page's minikafka.toml in place of its port.
const onFreePorts = "port = 0\nhttp = '127.0.0.1:0'"

func TestLessons(t *testing.T) { followAll(t, lessons(t)) }

func TestGuides(t *testing.T) { followAll(t, guides(t)) }

func followAll(t *testing.T, texts map[string]string) {
	t.Parallel()
	if os.Getenv("KAFKA_HOME") == "" {
		t.Fatal("set KAFKA_HOME to the folder that install-kafka prints")
	}
	for name, text := range texts {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".md"), func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			for _, s := range stepsOf(t, text) {
				r.follow(s)
			}
		})
	}
}

func TestTheFirstFiveMinutesGoSmoothly(t *testing.T) {
	_, text, _ := strings.Cut(pages(t, "README.md")["README.md"], "\n## The first five minutes\n")
	steps := stepsOf(t, text)
	kit.Equal(t, "blocks", len(steps), 4)
	r := newReader(t)
	r.follow(steps[0])
	r.follow(steps[1])
	said := r.output + r.stopBroker()
	if !strings.Contains(said, "coffee") || strings.Contains(strings.ToUpper(said), "WARN") {
		t.Errorf("the commands and the broker said:\n%s", said)
	}
	r.follow(steps[2])
	r.follow(steps[3])
	if !strings.Contains(r.output, "acks=all") {
		t.Errorf("status said:\n%s", r.output)
	}
}

// reader types a page's commands.
type reader struct {
	t               *testing.T
	dir             string
	env             []string
	bootstrap, http string
	broker          *exec.Cmd
	brokerLog       *bytes.Buffer
	output          string // Of the last block.
}

func newReader(t *testing.T) *reader {
	binary, err := cluster.Minikafka()
	kit.Must(t, err)
	path := filepath.Dir(binary) + ":" + filepath.Join(os.Getenv("KAFKA_HOME"), "bin") + ":" + os.Getenv("PATH")
	r := &reader{t: t, dir: t.TempDir(), bootstrap: nowhere, http: nowhere}
	r.env = append(os.Environ(), "PATH="+path, "TMPDIR="+r.dir)
	return r
}

// command runs in a process group of its own, all of which ends with the context.
func (r *reader) command(ctx context.Context, script string) *exec.Cmd {
	script = strings.NewReplacer("localhost:9092", r.bootstrap, "port = 9192", onFreePorts).Replace(script)
	if strings.Contains(script, onFreePorts) {
		r.beginProject()
	}
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Env = append(slices.Clone(r.env), "MINIKAFKA_HTTP="+r.http)
	cmd.Dir, cmd.SysProcAttr = r.dir, cluster.DieWithParent()
	cmd.SysProcAttr.Setpgid = true
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// beginProject leaves it to the commands to find their broker, as in a project they fall back on no other.
func (r *reader) beginProject() {
	r.http = ""
	r.t.Cleanup(func() { kit.Must(r.t, r.command(context.Background(), "minikafka down").Run()) })
}

// leaveRunning returns the log of a command, which can be read once it has ended.
func (r *reader) leaveRunning(cmd *exec.Cmd) *bytes.Buffer {
	var log bytes.Buffer
	cmd.Stderr = &log
	kit.Must(r.t, cmd.Start())
	r.t.Cleanup(func() {
		_ = cmd.Wait() // It has been killed.
		if r.t.Failed() {
			r.t.Logf("%s\n%s", cmd.Args[2], log.Bytes()[max(log.Len()-2000, 0):])
		}
	})
	return &log
}

func (r *reader) startBroker(script string) {
	cmd := r.command(r.t.Context(), "exec "+strings.TrimSpace(script)+" --port 0 --http 127.0.0.1:0")
	stdout, err := cmd.StdoutPipe()
	kit.Must(r.t, err)
	r.broker, r.brokerLog = cmd, r.leaveRunning(cmd)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	ready := regexp.MustCompile(`^ready bootstrap=([^, ]+).* http=http://(\S+)`).FindStringSubmatch(line)
	if ready == nil {
		r.t.Fatalf("the broker said %q: %v", line, err)
	}
	r.bootstrap, r.http = ready[1], ready[2]
}

// stopBroker does as Ctrl-C, and returns the broker's log.
func (r *reader) stopBroker() string {
	if r.broker == nil {
		return ""
	}
	kit.Must(r.t, r.broker.Process.Signal(os.Interrupt))
	kit.Must(r.t, r.broker.Wait())
	r.broker, r.bootstrap, r.http = nil, nowhere, nowhere
	return r.brokerLog.String()
}

func (r *reader) follow(s step) {
	switch {
	case s.startsBroker():
		r.stopBroker()
		r.startBroker(s.script)
		return
	case s.mode == "window":
		r.leaveRunning(r.command(r.t.Context(), "exec "+s.script))
		return
	case s.mode == "stopped":
		r.stopBroker()
	}
	deadline := time.Now().Add(patience)
	err := r.try(s)
	for s.mode == "repeat" && err != nil && time.Now().Before(deadline) {
		time.Sleep(time.Second)
		err = r.try(s)
	}
	kit.Must(r.t, err)
}

func (r *reader) try(s step) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	var output, aside bytes.Buffer
	cmd := r.command(ctx, s.script)
	cmd.Stdout = &output
	cmd.Stderr = &output
	if s.exactly {
		cmd.Stderr = &aside
	}
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%sfailed with %w:\n%s%s", s.script, err, &output, &aside)
	}
	r.output = output.String()
	if !s.keptBy(r.output) {
		return fmt.Errorf("%sprinted:\n%s%s\nThe lesson promises:\n%s", s.script, &output, &aside, strings.Join(s.promise, "\n"))
	}
	r.t.Logf("%stook %v and printed:\n%s", s.script, time.Since(began).Round(time.Millisecond), &output)
	return nil
}
