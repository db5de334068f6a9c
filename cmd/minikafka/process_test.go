//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// sandbox is a working folder and a folder for temporary files, in which a test runs minikafka.
type sandbox struct {
	t         *testing.T
	ctx       context.Context
	dir, temp string
	env       []string
}

func newSandbox(t *testing.T) *sandbox {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	s := &sandbox{t: t, ctx: ctx, dir: t.TempDir(), temp: t.TempDir()}
	s.env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + s.temp}
	s.env = append(s.env, "GORACE=atexit_sleep_ms=0") // Under -race, each process would take a second to end.
	return s
}

func (s *sandbox) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *sandbox) has(text string, words ...string) {
	s.t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			s.t.Fatalf("there is no %q in:\n%s", word, text)
		}
	}
}

func (s *sandbox) write(name, text string) {
	s.must(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

// process is a running minikafka.
type process struct {
	*sandbox
	cmd    *exec.Cmd
	stdout *bufio.Reader
	stderr bytes.Buffer // To be read after it has ended.

	addrs    []string
	http     string
	registry string
}

// launch takes its arguments from the words of line, and then from rest as they are.
func (s *sandbox) launch(line string, rest ...string) *process {
	p := &process{sandbox: s, cmd: exec.CommandContext(s.ctx, "minikafka", append(strings.Fields(line), rest...)...)}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stderr, p.cmd.WaitDelay = s.dir, s.env, &p.stderr, time.Second
	stdout, err := p.cmd.StdoutPipe()
	s.must(err)
	p.stdout = bufio.NewReader(stdout)
	s.must(p.cmd.Start())
	s.t.Cleanup(func() { _, _ = p.cmd.Process.Kill(), p.cmd.Wait() })
	return p
}

const freeHTTP = " --http 127.0.0.1:0"

func (s *sandbox) serve(line string) *process {
	s.t.Helper()
	return s.launch(line + freeHTTP).ready()
}

func (p *process) ready() *process {
	p.t.Helper()
	line, _ := p.stdout.ReadString('\n')
	var bootstrap string
	if _, err := fmt.Sscanf(line, "ready bootstrap=%s http=%s", &bootstrap, &p.http); err != nil {
		_, _ = p.cmd.Process.Kill(), p.cmd.Wait()
		p.t.Fatalf("the first line is %q: %v\n%s", line, err, &p.stderr)
	}
	p.addrs = strings.Split(bootstrap, ",")
	_, p.registry, _ = strings.Cut(strings.TrimSpace(line), " registry=")
	return p
}

// ends waits for an exit status, and returns the rest of stdout.
func (p *process) ends(status int) string {
	p.t.Helper()
	rest, _ := p.stdout.ReadString(0)
	err := p.cmd.Wait()
	if p.cmd.ProcessState.ExitCode() != status {
		p.t.Fatalf("%v ended with %v, want status %d\n%s%s", p.cmd.Args, err, status, rest, &p.stderr)
	}
	return rest
}

func (p *process) stop(signal os.Signal) {
	p.t.Helper()
	p.must(p.cmd.Process.Signal(signal))
	p.ends(0)
}

// refuses wants a command to fail with these words, and with nothing on stdout.
func (s *sandbox) refuses(line string, words ...string) {
	s.t.Helper()
	p := s.launch(line)
	if out := p.ends(1); out != "" {
		s.t.Fatalf("%s printed %q", line, out)
	}
	s.has(p.stderr.String(), words...)
}

// call runs a subcommand against this broker.
func (p *process) call(line string) string {
	p.t.Helper()
	return p.launch(line + " --http " + p.http).ends(0)
}

// files describes everything under a folder, so that any change shows.
func (s *sandbox) files(dir string) string {
	var list strings.Builder
	s.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintln(&list, path, info.Size(), info.ModTime())
		}
		return err
	}))
	return list.String()
}

func (s *sandbox) leftNothing() {
	s.t.Helper()
	if left := s.files(s.dir) + s.files(s.temp); left != "" {
		s.t.Fatalf("left behind:\n%s", left)
	}
}

// listen takes a port until the test ends, or the listener is closed.
func (s *sandbox) listen() (net.Listener, int) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.t.Cleanup(func() { l.Close() })
	return l, l.Addr().(*net.TCPAddr).Port
}

func (s *sandbox) client(addr string, opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(addr))...)
	s.must(err)
	s.t.Cleanup(client.Close)
	return client
}

// advertised returns the cluster id, and the first broker's address, as a client of addr is told them.
func (s *sandbox) advertised(addr string) string {
	s.t.Helper()
	resp, err := kmsg.NewPtrMetadataRequest().RequestWith(s.ctx, s.client(addr).SeedBrokers()[0])
	s.must(err)
	return *resp.ClusterID + " " + net.JoinHostPort(resp.Brokers[0].Host, fmt.Sprint(resp.Brokers[0].Port))
}

func loopbacks() []string {
	l, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		return []string{"127.0.0.1"}
	}
	l.Close()
	return []string{"127.0.0.1", "[::1]"}
}
