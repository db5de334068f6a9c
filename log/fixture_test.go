package log

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/testkit/fake"
	"github.com/minikafka/minikafka/protocol/record"
)

// failer is what a fixture needs of a test, so that rapid can drive one too.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// fixture is one log in a store on a fake disk. Settings are written "key=value key=value".
type fixture struct {
	*Log
	t        failer
	fs       *fake.Disk
	clock    clock.Wall
	folders  *Folders
	store    *Store
	layers   *config.Layers
	topic    string
	moreDirs []string // Data folders besides /data.
	manual   bool     // No background work runs unless the test calls for it.
	lines    lines
}

var orders = ID{Topic: "orders", TopicID: [16]byte{1}}

// story runs a test in a bubble, where sleeping lets the real background work run.
func story(t *testing.T, node, topic string, test func(f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, node, topic)
		f.open()
		defer f.kill()
		test(f)
	})
}

func newFixture(t failer, node, topic string) *fixture {
	t.Helper()
	static, err := config.New(settings(node))
	must(t, err)
	return &fixture{t: t, fs: fake.NewDisk(), layers: static.Layers(nil, nil), topic: topic}
}

func settings(text string) map[string]string {
	values := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		values[key] = value
	}
	return values
}

func (f *fixture) open() {
	f.t.Helper()
	must(f.t, f.tryOpen())
}

func (f *fixture) tryOpen() (err error) {
	if f.folders, err = OpenFolders(f.fs, append([]string{"/data"}, f.moreDirs...), 1); err != nil {
		return err
	}
	logger := slog.New(slog.NewTextHandler(&f.lines, nil))
	if f.store, err = Open(f.folders, Options{Config: f.layers.Broker(), Clock: &f.clock, Logger: logger}); err != nil {
		return errors.Join(err, f.folders.Close())
	}
	if f.manual {
		f.store.alarms.stop()
	}
	f.Log, err = f.store.Log(orders, f.layers.Topic(settings(f.topic)))
	return err
}

func (f *fixture) kill() {
	if f.store != nil {
		f.store.Kill()
		must(f.t, f.folders.Close())
	}
}

func (f *fixture) stop() {
	f.t.Helper()
	must(f.t, errors.Join(f.store.Close(), f.folders.Close()))
}

// reopen starts again, and then does what a lone leader does.
func (f *fixture) reopen() {
	f.t.Helper()
	f.open()
	f.SetHighWatermark(f.Offsets().End)
}

func (f *fixture) set(topic string) {
	f.topic += " " + topic
	f.SetConfig(f.layers.Topic(settings(f.topic)))
}

// sleep lets time pass, and the work that falls in it finish.
func (*fixture) sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (f *fixture) skip(d time.Duration) { f.clock.SetSkips(append(f.clock.Skips(), clock.NewSkip(d))) }

// batch reads "a=1 b=2 a", where a bare key is a tombstone.
func batch(b *record.Builder, at time.Time, pairs string) record.Batch {
	for pair := range strings.FieldsSeq(pairs) {
		if key, value, hasValue := strings.Cut(pair, "="); hasValue {
			b.Add(at.UnixMilli(), []byte(key), []byte(value))
		} else {
			b.Add(at.UnixMilli(), []byte(key), nil)
		}
	}
	return b.Build()
}

func plain(at time.Time, pairs string) record.Batch { return batch(new(record.Builder), at, pairs) }

func sequenced(id int64, epoch int16, sequence int32, transactional bool, pairs string) record.Batch {
	var b record.Builder
	b.SetProducer(id, epoch, sequence)
	if transactional {
		b.SetTransactional()
	}
	return batch(&b, time.Now(), pairs)
}

func ago(d time.Duration) time.Time { return time.Now().Add(-d) }

// offer appends as a lone leader does.
func (f *fixture) offer(b record.Batch, o AppendOptions) (Appended, error) {
	b, err := f.Validate(slices.Clone(b), o.Origin)
	if err != nil {
		return Appended{}, err
	}
	a, err := f.Append(b, o)
	if err == nil && a.NeedsSync {
		err = f.Sync(a.NextOffset)
	}
	if err == nil {
		f.SetHighWatermark(f.Offsets().End)
	}
	return a, err
}

func (f *fixture) add(b record.Batch) Appended {
	f.t.Helper()
	a, err := f.offer(b, AppendOptions{})
	must(f.t, err)
	return a
}

func (f *fixture) write(batches ...string) {
	f.t.Helper()
	for _, pairs := range batches {
		f.add(plain(time.Now(), pairs))
	}
}

// closed writes one closed segment.
func (f *fixture) closed(at time.Time, pairs string) {
	f.t.Helper()
	f.add(plain(at, pairs))
	f.closeSegment()
}

func (f *fixture) closeSegment() {
	f.t.Helper()
	_, err := f.Roll()
	must(f.t, err)
}

func (f *fixture) endTransaction(id int64, epoch int16, commit bool) {
	f.t.Helper()
	marker := record.Marker{ProducerID: id, ProducerEpoch: epoch, Commit: commit}
	_, err := f.offer(marker.Batch(time.Now().UnixMilli()), AppendOptions{Origin: FromCoordinator})
	must(f.t, err)
}

// bytesOf reads one range.
func (f *fixture) bytesOf(from record.Offset, maxBytes int, bound Bound) ([]byte, Range) {
	f.t.Helper()
	r, err := f.Read(from, maxBytes, true, bound)
	must(f.t, err)
	defer r.Release()
	data, err := r.AppendTo(nil)
	must(f.t, err)
	return data, r
}

// consume reads as a consumer would, and prints each record as "0:a=1".
func (f *fixture) consume(from record.Offset, maxBytes int, bound Bound) []string {
	f.t.Helper()
	var words []string
	for {
		data, r := f.bytesOf(from, maxBytes, bound)
		if len(data) == 0 {
			return words
		}
		aborted, skipping := r.Aborted, map[int64]bool{}
		for b, err := range record.Batches(data) {
			must(f.t, errors.Join(err, b.CheckCRC()))
			aborted = slices.DeleteFunc(aborted, func(t Transaction) bool {
				begun := t.FirstOffset <= b.LastOffset()
				skipping[t.ProducerID] = skipping[t.ProducerID] || begun
				return begun
			})
			if marker, err := b.Marker(); err == nil && !marker.Commit {
				delete(skipping, b.ProducerID())
			}
			if !b.IsControl() && (!b.IsTransactional() || !skipping[b.ProducerID()]) {
				words = append(words, show(f.t, b, from)...)
			}
			from = max(from, b.NextOffset())
		}
	}
}

func show(t failer, b record.Batch, from record.Offset) (words []string) {
	t.Helper()
	s := b.Scan()
	defer s.Close()
	for s.Next() {
		if r := &s.Record; r.Offset >= from && r.Value == nil {
			words = append(words, fmt.Sprintf("%d:%s", r.Offset, r.Key))
		} else if r.Offset >= from {
			words = append(words, fmt.Sprintf("%d:%s=%.8s", r.Offset, r.Key, r.Value))
		}
	}
	must(t, s.Err())
	return words
}

func (f *fixture) wantRecords(want string) {
	f.t.Helper()
	equal(f.t, "records", strings.Join(f.consume(f.Offsets().Start, 1<<20, ToLastStable), " "), want)
}

// files lists the base offsets of the files with a suffix, as "[0 3]".
func (f *fixture) files(suffix string) string {
	files, _ := f.list()
	return fmt.Sprint(files.bases(suffix))
}

func (f *fixture) edit(path string, change func([]byte) []byte) {
	f.t.Helper()
	data, err := disk.ReadFile(f.fs, path)
	must(f.t, err)
	must(f.t, disk.WriteFile(f.fs, path, change(data)))
}

func (f *fixture) wantLine(text string) {
	f.t.Helper()
	if !strings.Contains(f.lines.String(), text) {
		f.t.Fatalf("no log line has %q:\n%s", text, &f.lines)
	}
}

// lines collects the broker's own log.
type lines struct {
	mu   sync.Mutex
	text []byte
}

func (l *lines) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	return len(p), nil
}

func (l *lines) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantError(t failer, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func equal[V comparable](t failer, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
