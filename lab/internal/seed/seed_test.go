package seed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/testkit/fake"
	"github.com/minikafka/minikafka/lab/internal/client"
	"github.com/minikafka/minikafka/lab/internal/inspect"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/lab/internal/seed/fixtures"
	"github.com/minikafka/minikafka/lab/internal/snapshot"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/registry"
	"github.com/minikafka/minikafka/replication"
)

const day = 24 * time.Hour

// machine is a disk and a Raft log that outlive the clusters which run on them.
type machine struct {
	t        *testing.T
	disk     *fake.Disk
	raft     map[int32]*replication.RaftStorage
	fixtures string
	snapshot string
	*Seed    // Of the cluster that runs now.
}

func newMachine(t *testing.T, brokers int32) *machine {
	m := &machine{t: t, disk: fake.NewDisk(), raft: map[int32]*replication.RaftStorage{}}
	for i := range brokers {
		m.raft[i+1] = replication.MemoryRaftStorage()
	}
	t.Cleanup(m.stop)
	return m
}

func (m *machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// boot starts the nodes, and returns the step that gives them their contents.
func (m *machine) boot() (seed func(context.Context) error) {
	m.t.Helper()
	logger := slog.New(slog.DiscardHandler)
	settings, err := config.New(map[string]string{"listeners": "PLAINTEXT://127.0.0.1:0", "log.dirs": "/data"})
	m.must(err)
	set, err := nodes.Open(nodes.Options{
		Config: settings, Brokers: len(m.raft), Logger: logger, Events: slog.DiscardHandler, FS: m.disk, Raft: m.raft,
	})
	m.must(err)
	inspector := inspect.New(set, &inspect.Feed{}, logger)
	m.Seed = &Seed{
		Nodes: set, Client: client.New(set.Gateway(), inspector), Groups: inspector, Settings: settings, Snapshot: m.snapshot,
		Fixtures: fixtures.Options{Dir: m.fixtures, Schemas: true, Logger: logger},
	}
	m.Registry = registry.New(m.Client.RegistryLog(registry.Topic), "", logger)
	m.must(set.Start(m.t.Context(), inspector.Answer))
	set.Admit()
	files, err := fixtures.Scan(m.t.Context(), m.Fixtures)
	m.must(err)
	return func(ctx context.Context) error { return m.Start(ctx, files) }
}

func (m *machine) start() {
	m.t.Helper()
	m.must(m.boot()(m.t.Context()))
}

func (m *machine) stop() {
	if m.Seed != nil {
		_ = m.Nodes.Close() // The disk may have been stopped.
		m.Seed = nil
	}
}

func (m *machine) put(topic string, values ...string) {
	m.t.Helper()
	ctx := m.t.Context()
	m.must(m.Client.Declare(ctx, []api.Topic{{Name: topic, Partitions: 2, ReplicationFactor: int16(len(m.raft))}}))
	for i, v := range values {
		_, err := m.Client.ProduceWith(ctx, topic, api.ProduceOptions{}, api.Record{Value: []byte(v), Partition: new(int32(i % 2))})
		m.must(err)
	}
}

func (m *machine) advance(d time.Duration) {
	m.t.Helper()
	_, err := m.Nodes.Time().Advance(m.t.Context(), d)
	m.must(err)
}

func (m *machine) save() []byte {
	m.t.Helper()
	var archive bytes.Buffer
	m.must(m.Save(m.t.Context(), &archive))
	return archive.Bytes()
}

// contents describes all that a replacement changes, once retention has had its turn.
func (m *machine) contents() string {
	m.t.Helper()
	m.advance(time.Millisecond)
	text := fmt.Sprintf("skipped %dd;", m.Nodes.Time().Skipped()/day)
	for _, t := range m.Client.Topics() {
		text += " " + t.Name + ":"
		for i := range t.Partitions {
			for r, err := range m.Client.Consume(m.t.Context(), t.Name, api.Selection{Partition: &i}) {
				m.must(err)
				if t.Name == registry.Topic {
					r.Value = []byte("schema")
				}
				text += " " + strings.Trim(string(r.Value), "\x00\x01\x02")
			}
		}
	}
	return text
}

func (m *machine) leftovers() (names []string) {
	for _, dir := range []string{"/data", "/data/node-1", "/data/node-2", "/data/node-3"} {
		entries, _ := m.disk.ReadDir(dir)
		for _, e := range entries {
			if strings.HasSuffix(e.Name, ".plan") || strings.HasSuffix(e.Name, ".staged") {
				names = append(names, e.Name)
			}
		}
	}
	return names
}

func writeFixtures(t *testing.T) string {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"orders.jsonl":     `{"value": "f1", "timestamp": "-5d"}` + "\n" + `{"value": "f2"}` + "\n" + `{"value": "f3"}`,
		"users.jsonl":      `{"value": "u"}`,
		"users-value.avsc": `"string"`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// scenario is one replacement. setUp leaves a cluster running, and returns the step that replaces its contents.
type scenario struct {
	name          string
	setUp         func(m *machine) func(context.Context) error
	before, after string
}

func scenarios(t *testing.T, brokers int32) []scenario {
	dir := writeFixtures(t)
	other := newMachine(t, brokers)
	other.start()
	other.put("orders", "s1", "s2")
	other.put("saved", "s3")
	other.advance(3 * day)
	archive := other.save()
	other.stop()
	path := filepath.Join(t.TempDir(), "state.tar")
	other.must(os.WriteFile(path, archive, 0o600))

	used := func(m *machine) {
		m.start()
		m.put("orders", "a", "b")
		m.put("mine", "c")
		m.advance(6 * day) // With either the archive's skips or a fixture's age on top, records would expire.
	}
	reset := func(o api.ResetOptions) func(m *machine) func(context.Context) error {
		return func(m *machine) func(context.Context) error {
			used(m)
			m.Fixtures.Dir = dir
			return func(ctx context.Context) error { return m.Reset(ctx, o) }
		}
	}
	const usedContents = "skipped 6d; mine: c orders: a b"
	return []scenario{
		{"load", func(m *machine) func(context.Context) error {
			used(m)
			return func(ctx context.Context) error { return m.Load(ctx, bytes.NewReader(archive)) }
		}, usedContents, "skipped 3d; orders: s1 s2 saved: s3"},
		{"load of its own topics", func(m *machine) func(context.Context) error {
			m.start()
			m.put("orders", "a")
			own := m.save()
			m.put("orders", "b", "c")
			return func(ctx context.Context) error { return m.Load(ctx, bytes.NewReader(own)) }
		}, "skipped 0d; orders: a b c", "skipped 0d; orders: a"},
		{"reset", reset(api.ResetOptions{}), usedContents, "skipped 0d; _schemas: schema orders: f1 f2 f3 users: u"},
		{
			"reset that keeps topics", reset(api.ResetOptions{KeepTopics: true}), usedContents,
			"skipped 6d; _schemas: schema mine: orders: f1 f3 f2 users: u",
		},
		{"start with fixtures", func(m *machine) func(context.Context) error {
			m.start()
			m.put("orders", "a")
			m.stop()
			m.fixtures = dir
			defer func() { m.fixtures = "" }()
			return m.boot()
		}, "skipped 0d; orders: a", "skipped 0d; _schemas: schema orders: a f1 f3 f2 users: u"},
		{"start from a snapshot", func(m *machine) func(context.Context) error {
			m.snapshot = path
			defer func() { m.snapshot = "" }()
			return m.boot()
		}, "skipped 0d;", "skipped 3d; orders: s1 s2 saved: s3"},
	}
}

// dieAt runs a replacement until the disk's nth change. It reports whether the replacement got that far.
func (m *machine) dieAt(n int, replace func(context.Context) error) (died bool, _ error) {
	last := m.disk.Changes() + n
	m.disk.StopAt(n)
	done := make(chan error, 1)
	go func() { done <- replace(m.t.Context()) }()
	for m.disk.Changes() < last {
		select {
		case err := <-done:
			died = m.disk.Changes() >= last
			m.disk.StopAt(1)
			m.stop()
			return died, err
		case <-time.After(100 * time.Microsecond):
		}
	}
	_ = m.Nodes.Close() // It ends the retries of what is committed.
	<-done
	m.Seed = nil
	return true, errors.New("died")
}

func TestAReplacementIsWholeOrAbsentAfterACrashAtAnyStep(t *testing.T) {
	for _, s := range scenarios(t, 1) {
		for _, losePower := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, power lost: %v", s.name, losePower), func(t *testing.T) {
				t.Parallel()
				checkCrashes(t, s, 1, 1, losePower)
			})
		}
	}
}

func checkCrashes(t *testing.T, s scenario, brokers int32, stride int, losePower bool) {
	outcomes := map[string]int{}
	for n, died := 1, true; died; n += stride {
		m := newMachine(t, brokers)
		replace := s.setUp(m)
		if losePower {
			m.syncLogs()
		}
		var err error
		died, err = m.dieAt(n, replace)
		if losePower {
			m.disk.LosePower()
		} else {
			m.disk.Crash()
		}
		m.start()
		got := m.contents()
		if got != s.after && (got != s.before || err == nil) {
			t.Fatalf("after a crash at change %d, with the error %v:\n got %s\nwant %s\n  or %s", n, err, got, s.after, s.before)
		}
		if left := m.leftovers(); left != nil {
			t.Fatalf("after a crash at change %d, these remain: %v", n, left)
		}
		outcomes[got]++
		m.stop()
	}
	if outcomes[s.before] == 0 || outcomes[s.after] < 2 {
		t.Errorf("the crashes did not fall on both sides of the commit: %v", outcomes)
	}
}

// syncLogs makes the records durable, which ordinary writes are not at once.
func (m *machine) syncLogs() {
	for id := range m.raft {
		b, _ := m.Nodes.Broker(id)
		for _, l := range b.Store().Logs() {
			m.must(l.Sync(l.Offsets().End))
		}
	}
}

func TestAReplacementThatMeetsAFullDiskChangesNothingAndCanBeRepeated(t *testing.T) {
	for _, s := range scenarios(t, 1) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			refusals := 0
			for freeBytes, fits := int64(0), false; !fits; freeBytes += 50 + freeBytes/4 {
				m := newMachine(t, 1)
				replace := s.setUp(m)
				space, err := m.disk.Space("/data")
				m.must(err)
				m.disk.SetCapacity(space.TotalBytes - space.FreeBytes + freeBytes)
				err = replace(t.Context())
				m.disk.SetCapacity(space.TotalBytes)
				fits = err == nil
				if !fits {
					refusals++
					if got := m.contents(); got != s.before || m.leftovers() != nil {
						t.Fatalf("with %d bytes free, %v; and then %s, beside %v", freeBytes, err, got, m.leftovers())
					}
					m.must(replace(t.Context()))
				}
				if got := m.contents(); got != s.after {
					t.Fatalf("with %d bytes free:\n got %s\nwant %s", freeBytes, got, s.after)
				}
				m.stop()
			}
			if refusals == 0 {
				t.Error("the disk was never too full")
			}
		})
	}
}

func TestAReplacementIsWholeOrAbsentAfterOneFailedWriteAtAnyStep(t *testing.T) {
	for _, s := range scenarios(t, 1) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			for n, failed := 1, true; failed; n++ {
				m := newMachine(t, 1)
				replace := s.setUp(m)
				last := m.disk.Changes() + n
				m.disk.FailAt(n)
				err := replace(t.Context())
				failed = m.disk.Changes() >= last
				m.disk.FailAt(0)
				m.stop()
				m.start()
				if got := m.contents(); got != s.after && (got != s.before || err == nil) {
					t.Fatalf("after change %d failed, with the error %v:\n got %s\nwant %s\n  or %s", n, err, got, s.after, s.before)
				}
				m.stop()
			}
		})
	}
}

func TestAResetWithFixturesWorksOnADiskThatClientsHaveFilled(t *testing.T) {
	for _, keep := range []bool{false, true} {
		m := newMachine(t, 3)
		m.disk.SetCapacity(16 << 20)
		m.fixtures = writeFixtures(t)
		m.start()
		for _, sizeBytes := range []int{500_000, 5000} {
			filler := api.Record{Value: make([]byte, sizeBytes)}
			for err := error(nil); err == nil; {
				_, err = m.Client.ProduceWith(t.Context(), "orders", api.ProduceOptions{}, filler)
			}
		}
		m.must(m.Reset(t.Context(), api.ResetOptions{KeepTopics: keep}))
		if got := m.contents(); !strings.HasSuffix(got, "orders: f1 f2 f3 users: u") {
			t.Errorf("with KeepTopics %v: %.200s", keep, got)
		}
	}
}

func TestASparedTopicStaysAsYoungAsItsSnapshotMadeIt(t *testing.T) {
	m := newMachine(t, 1)
	m.start()
	m.put("orders")
	savedAt := time.Now().Add(-30 * day)
	old := api.Record{Value: []byte("old"), TimestampMs: new(savedAt.UnixMilli() - 1)}
	_, err := m.Client.ProduceWith(t.Context(), "orders", api.ProduceOptions{}, old)
	m.must(err)
	saved := m.save()
	loadOld := func(spared nodes.Spared) {
		archive, err := snapshot.Read(bytes.NewReader(saved))
		m.must(err)
		archive.SavedAt = savedAt
		staged, err := m.Nodes.Snapshots().Stage(archive, spared)
		m.must(err)
		defer staged.Close()
		m.must(m.Nodes.Replace(t.Context(), nodes.Replacement{Reset: true, Archive: staged, Spared: spared}))
	}
	for i, step := range []func(){
		func() { loadOld(nil) },
		func() { loadOld(nodes.Spared{"orders": true}) },
		func() { m.must(m.Reset(t.Context(), api.ResetOptions{Except: []string{"orders"}})) },
		func() { m.stop(); m.start() },
		func() { m.must(m.Load(t.Context(), bytes.NewReader(m.save()))) },
	} {
		step()
		if got, want := m.contents(), "skipped 0d; orders: old"; got != want {
			t.Fatalf("after step %d: got %s, want %s", i, got, want)
		}
	}
	m.advance(7 * day)
	if got, want := m.contents(), "skipped 7d; orders:"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

// A follower may take its new log before its leader does. Each round is another chance of that order.
func TestAFollowerCopiesNothingFromTheLogThatALoadReplaces(t *testing.T) {
	m := newMachine(t, 3)
	m.start()
	m.put("orders", "a", "b")
	saved := m.save()
	for round := range 100 {
		m.put("orders", "old", "old")
		m.must(m.Load(t.Context(), bytes.NewReader(saved)))
		m.put("orders", "new", "new")
		for id := range m.raft {
			if m.hasHeld(id, "old") {
				t.Fatalf("round %d: node %d copied a record from before the load", round, id)
			}
		}
	}
}

// hasHeld reports whether a node's logs have a value, or may have had it and cut it off.
func (m *machine) hasHeld(node int32, value string) bool {
	b, _ := m.Nodes.Broker(node)
	for _, l := range b.Store().Logs() {
		for batch, err := range l.Batches(0, log.ToEnd) {
			m.must(err)
			if bytes.Contains(batch, []byte(value)) {
				return true
			}
		}
	}
	cutOff, _ := m.disk.ReadDir(fmt.Sprintf("/data/node-%d/minikafka-stray", node))
	return len(cutOff) > 0
}
