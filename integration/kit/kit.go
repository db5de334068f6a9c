//go:build unix

// Package kit holds what the acceptance tests have in common.
package kit

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
)

// Env is a cluster as one test sees it.
type Env struct {
	*cluster.Cluster
	T     testing.TB
	Ctx   context.Context
	Admin *kadm.Client
}

var shared func() (*cluster.Cluster, error)

// Main runs a package's tests. The cluster that Shared returns starts on first use.
func Main(m *testing.M, o cluster.Options) {
	var started *cluster.Cluster
	shared = sync.OnceValues(func() (c *cluster.Cluster, err error) {
		started, err = cluster.Start(o)
		return started, err
	})
	m.Run()
	if started != nil {
		started.Close()
	}
}

// Shared returns the package's cluster. A test leaves its nodes running and its broker settings as they were.
func Shared(t testing.TB) *Env {
	t.Helper()
	c, err := shared()
	Must(t, err)
	return Attach(t, c)
}

// Fresh starts a cluster for this test alone.
func Fresh(t testing.TB, o cluster.Options) *Env {
	t.Helper()
	c, err := cluster.Start(o)
	Must(t, err)
	t.Cleanup(c.Close)
	return Attach(t, c)
}

// KeepIfFailed leaves the cluster's data folders and logs behind if the test fails. Call it after t.Cleanup(c.Close).
func KeepIfFailed(t testing.TB, c *cluster.Cluster) {
	t.Cleanup(func() {
		if t.Failed() {
			c.Keep()
			t.Log("kept", c.Dir)
		}
	})
}

// Attach binds a running cluster to a test or subtest. If that fails, the cluster's folder is kept.
func Attach(t testing.TB, c *cluster.Cluster) *Env {
	KeepIfFailed(t, c)
	ctx, cancel := context.WithTimeout(context.Background(), 5*cluster.Patience)
	t.Cleanup(cancel)
	e := &Env{Cluster: c, T: t, Ctx: ctx}
	e.Admin = kadm.NewClient(e.Client())
	return e
}

// Client returns a franz-go client that is closed with the test.
func (e *Env) Client(opts ...kgo.Opt) *kgo.Client {
	e.T.Helper()
	base := []kgo.Opt{kgo.SeedBrokers(e.Addrs()...), kgo.MetadataMinAge(50 * time.Millisecond)}
	client, err := kgo.NewClient(append(base, opts...)...)
	Must(e.T, err)
	e.T.Cleanup(client.Close)
	return client
}

// Conn opens a raw connection to one broker.
func (e *Env) Conn(id int32) *cluster.Conn {
	e.T.Helper()
	conn, err := cluster.Dial(e.Node(id).Addr)
	Must(e.T, err)
	e.T.Cleanup(func() { _ = conn.Close() })
	return conn
}

// Do sends one request to one broker, on a connection of its own.
func Do[Resp kmsg.Response](e *Env, id int32, req kmsg.Request) Resp {
	e.T.Helper()
	conn := e.Conn(id)
	defer conn.Close()
	resp, err := conn.Do(req)
	Must(e.T, err)
	return resp.(Resp)
}

var (
	names    atomic.Int64
	unusable = regexp.MustCompile(`[^a-zA-Z0-9]+`)
)

// Name returns an unused name for a topic, group or transactional id.
func (e *Env) Name() string {
	return fmt.Sprintf("%.60s-%d", unusable.ReplaceAllString(e.T.Name(), "-"), names.Add(1))
}

// Topic creates a topic with "key=value" configs and waits until all its partitions are served.
func (e *Env) Topic(partitions int32, replicas int16, configs ...string) string {
	e.T.Helper()
	name, set := e.Name(), map[string]*string{}
	for _, config := range configs {
		key, value, _ := strings.Cut(config, "=")
		set[key] = &value
	}
	_, err := e.Admin.CreateTopic(e.Ctx, partitions, replicas, set, name)
	Must(e.T, err)
	Eventually(e.T, func() error {
		ends, err := e.Admin.ListEndOffsets(e.Ctx, name)
		if err == nil && len(ends[name]) != int(partitions) {
			err = fmt.Errorf("%s has %d of %d partitions", name, len(ends[name]), partitions)
		}
		if err != nil {
			return err
		}
		return ends.Error()
	})
	return name
}

// Tool runs one of Kafka's own scripts from $KAFKA_HOME/bin and returns its standard output and error.
func Tool(t testing.TB, stdin, script string, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	home := os.Getenv("KAFKA_HOME")
	if home == "" {
		t.Fatal("set KAFKA_HOME to the folder that install-kafka prints")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*cluster.Patience)
	defer cancel()
	var out, errOut strings.Builder
	cmd := exec.CommandContext(ctx, filepath.Join(home, "bin", script), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal reports a difference and lets the test go on.
func Equal[V comparable](t testing.TB, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// Code ends the test unless the Kafka error code is want. A nil want means success.
func Code(t testing.TB, what string, got int16, want *kerr.Error) {
	t.Helper()
	if kerr.TypedErrorForCode(got) != want {
		t.Fatalf("%s: got %s, want %s", what, codeName(kerr.TypedErrorForCode(got)), codeName(want))
	}
}

func codeName(e *kerr.Error) string {
	if e == nil {
		return "NONE"
	}
	return e.Message
}

// Eventually retries check until it returns nil. It ends the test with the last error after 60 s.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	began := time.Now()
	for {
		err := check()
		if err == nil {
			return
		}
		if time.Since(began) > cluster.Patience/2 {
			t.Fatalf("still not true after %v: %v", cluster.Patience/2, err)
		}
		time.Sleep(min(time.Since(began)/4+2*time.Millisecond, 250*time.Millisecond))
	}
}

// AwaitOutput waits until a node has printed something that matches, and returns the last match's last group.
// A node answers clients a moment before it prints its ready line, so even that must be waited for.
func AwaitOutput(t testing.TB, node *cluster.Node, pattern string) (found string) {
	t.Helper()
	Eventually(t, func() error {
		output, err := os.ReadFile(node.LogPath)
		matches := regexp.MustCompile(pattern).FindAllStringSubmatch(string(output), -1)
		if err != nil || matches == nil {
			return fmt.Errorf("nothing matches %s in:\n%s", pattern, output)
		}
		last := matches[len(matches)-1]
		found = last[len(last)-1]
		return nil
	})
	return found
}

// Throughout ends the test if check fails at any point in the next d.
func Throughout(t testing.TB, d time.Duration, check func() error) {
	t.Helper()
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(d / 20) {
		Must(t, check())
	}
}
