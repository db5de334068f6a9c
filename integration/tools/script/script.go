//go:build unix

// Package script runs Kafka's command-line tools against a cluster and reads what they print.
//
// A command is written as a user would type it, less --bootstrap-server. It is split at spaces and no shell sees it.
package script

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// Bootstrap is the value of --bootstrap-server.
func Bootstrap(e *kit.Env) string { return strings.Join(e.Addrs(), ",") }

// words puts --bootstrap-server where the tool accepts it, unless the command gives the address itself.
func words(e *kit.Env, command string) []string {
	w := strings.Fields(command)
	switch {
	case strings.Contains(command, Bootstrap(e)), w[0] == "connect-distributed.sh":
		return w
	case w[0] == "kafka-cluster.sh", w[0] == "kafka-run-class.sh":
		return slices.Insert(w, 2, "--bootstrap-server", Bootstrap(e))
	}
	return slices.Insert(w, 1, "--bootstrap-server", Bootstrap(e))
}

// Try runs a command to its end, whatever its exit status.
func Try(e *kit.Env, stdin, format string, args ...any) (stdout, stderr string, err error) {
	e.T.Helper()
	w := words(e, fmt.Sprintf(format, args...))
	stdout, stderr, err = kit.Tool(e.T, stdin, w[0], w[1:]...)
	e.T.Cleanup(func() {
		if e.T.Failed() {
			e.T.Logf("$ %s\n%s%s", strings.Join(w, " "), tail(stdout), tail(stderr))
		}
	})
	return stdout, stderr, err
}

// Pipe runs a command that must succeed, and returns its standard output.
// Several tools exit with 0 after a failure, so an ERROR in their log counts as one too.
func Pipe(e *kit.Env, stdin, format string, args ...any) string {
	e.T.Helper()
	stdout, stderr, err := Try(e, stdin, format, args...)
	if err == nil && strings.Contains(stderr, "] ERROR ") {
		err = errors.New("it logged an error")
	}
	if err != nil {
		e.T.Fatalf("%s: %v", fmt.Sprintf(format, args...), err)
	}
	return stdout
}

// Run is Pipe with no input.
func Run(e *kit.Env, format string, args ...any) string {
	e.T.Helper()
	return Pipe(e, "", format, args...)
}

// Refused runs a command that must exit with an error, and returns all that it printed.
func Refused(e *kit.Env, format string, args ...any) string {
	e.T.Helper()
	stdout, stderr, err := Try(e, "", format, args...)
	if err == nil {
		e.T.Fatalf("%s: succeeded, want an error", fmt.Sprintf(format, args...))
	}
	return stdout + stderr
}

// Consume runs the console consumer until it has printed n records, and returns their lines.
func Consume(e *kit.Env, n int, format string, args ...any) []string {
	e.T.Helper()
	return Lines(Run(e, "kafka-console-consumer.sh --max-messages %d --timeout-ms 60000 %s", n, fmt.Sprintf(format, args...)))
}

// File writes a file that is removed with the test. Its path has no spaces if the temporary folder has none.
func File(e *kit.Env, format string, args ...any) string {
	e.T.Helper()
	path := filepath.Join(e.T.TempDir(), "input")
	kit.Must(e.T, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o644))
	return path
}

// Process is a tool that runs in the background.
type Process struct {
	e       *kit.Env
	cmd     *exec.Cmd
	kill    context.CancelFunc
	exited  chan struct{}
	logPath string
}

// Start launches a command, with "KEY=value" added to its environment. It is killed with the test.
func Start(e *kit.Env, env []string, format string, args ...any) *Process {
	e.T.Helper()
	home := os.Getenv("KAFKA_HOME")
	if home == "" {
		e.T.Fatal("set KAFKA_HOME to the folder that install-kafka prints")
	}
	w := words(e, fmt.Sprintf(format, args...))
	ctx, kill := context.WithCancel(e.Ctx)
	p := &Process{e: e, kill: kill, exited: make(chan struct{}), logPath: filepath.Join(e.T.TempDir(), "output")}
	out, err := os.Create(p.logPath)
	kit.Must(e.T, err)
	defer out.Close()
	p.cmd = exec.CommandContext(ctx, filepath.Join(home, "bin", w[0]), w[1:]...)
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.Env = out, out, append(os.Environ(), env...)
	p.cmd.SysProcAttr = cluster.DieWithParent()
	kit.Must(e.T, p.cmd.Start())
	go func() { _ = p.cmd.Wait(); close(p.exited) }()
	e.T.Cleanup(func() {
		p.Kill()
		if e.T.Failed() {
			e.T.Logf("$ %s\n%s", strings.Join(w, " "), tail(p.Output()))
		}
	})
	return p
}

// Output is what the process has printed so far, on either stream.
func (p *Process) Output() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

// Until retries check while the process runs. It allows for a JVM's start, so it is more patient than kit.Eventually.
func (p *Process) Until(check func() error) {
	p.e.T.Helper()
	deadline := time.After(cluster.Patience)
	for err := check(); err != nil; err = check() {
		select {
		case <-p.exited:
			if err = check(); err != nil {
				p.e.T.Fatalf("the process ended (%v): %v", p.cmd.ProcessState, err)
			}
			return
		case <-deadline:
			p.e.T.Fatalf("still not true after %v: %v", cluster.Patience, err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Stop sends SIGTERM and waits.
func (p *Process) Stop() {
	p.e.T.Helper()
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(cluster.Patience):
		p.e.T.Fatalf("the process did not shut down within %v", cluster.Patience)
	}
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() {
	p.kill()
	<-p.exited
}

func tail(text string) string { return text[max(0, len(text)-3000):] }
