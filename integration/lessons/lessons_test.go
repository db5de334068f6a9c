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
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// patience is for one block, on a machine that runs several JVMs at once.
const patience = 2 * time.Minute

func TestLessons(t *testing.T) {
	binary, err := cluster.Minikafka()
	kit.Must(t, err)
	if os.Getenv("KAFKA_HOME") == "" {
		t.Fatal("set KAFKA_HOME to the folder that install-kafka prints")
	}
	path := filepath.Dir(binary) + ":" + filepath.Join(os.Getenv("KAFKA_HOME"), "bin") + ":" + os.Getenv("PATH")
	for name, text := range lessons(t) {
		t.Run(strings.TrimSuffix(name, ".md"), func(t *testing.T) {
			t.Parallel()
			steps := stepsOf(t, text)
			r := reader{t: t, dir: t.TempDir()}
			r.env = append(os.Environ(), "PATH="+path, "TMPDIR="+r.dir)
			r.startBroker(steps[0].script)
			for _, s := range steps[1:] {
				r.follow(s)
			}
		})
	}
}

// reader types a lesson's commands.
type reader struct {
	t         *testing.T
	dir       string
	env       []string
	bootstrap string
}

// command runs in a process group of its own, all of which ends with the context.
func (r *reader) command(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-ec", strings.ReplaceAll(script, "localhost:9092", r.bootstrap))
	cmd.Dir, cmd.Env, cmd.SysProcAttr = r.dir, r.env, cluster.DieWithParent()
	cmd.SysProcAttr.Setpgid = true
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

func (r *reader) leaveRunning(cmd *exec.Cmd) {
	var log bytes.Buffer
	cmd.Stderr = &log
	kit.Must(r.t, cmd.Start())
	r.t.Cleanup(func() {
		if _ = cmd.Wait(); r.t.Failed() { // It has been killed.
			r.t.Logf("%s\n%s", cmd.Args[2], log.Bytes()[max(log.Len()-2000, 0):])
		}
	})
}

func (r *reader) startBroker(script string) {
	cmd := r.command(r.t.Context(), "exec "+strings.TrimSpace(script)+" --port 0 --http 127.0.0.1:0")
	stdout, err := cmd.StdoutPipe()
	kit.Must(r.t, err)
	r.leaveRunning(cmd)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	ready := regexp.MustCompile(`^ready bootstrap=([^, ]+).* http=http://(\S+)`).FindStringSubmatch(line)
	if ready == nil {
		r.t.Fatalf("the broker said %q: %v", line, err)
	}
	r.bootstrap, r.env = ready[1], append(r.env, "MINIKAFKA_HTTP="+ready[2])
}

func (r *reader) follow(s step) {
	if s.mode == "window" {
		r.leaveRunning(r.command(r.t.Context(), "exec "+s.script))
		return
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
	if cmd.Stdout, cmd.Stderr = &output, &output; s.exactly {
		cmd.Stderr = &aside
	}
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%sfailed with %w:\n%s%s", s.script, err, &output, &aside)
	}
	if !s.keptBy(output.String()) {
		return fmt.Errorf("%sprinted:\n%s%s\nThe lesson promises:\n%s", s.script, &output, &aside, strings.Join(s.promise, "\n"))
	}
	r.t.Logf("%stook %v and printed:\n%s", s.script, time.Since(began).Round(time.Millisecond), &output)
	return nil
}
