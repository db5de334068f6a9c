package log

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/internal/testkit/fake"
	"github.com/minikafka/minikafka/protocol/record"
)

// history is a run of writes, rolls, deletions and swaps, and what was acknowledged along the way.
type history struct {
	*fixture
	latest map[string]string // The newest acknowledged record of each key.
	start  record.Offset     // The highest acknowledged by DeleteRecords.
	end    record.Offset
	count  int
}

func (h *history) put(key string) {
	h.count++
	pair := fmt.Sprintf("%s=%08d", key, h.count)
	if a, err := h.offer(plain(time.Now(), pair+strings.Repeat(".", 200)), AppendOptions{}); err == nil {
		h.latest[key], h.end = fmt.Sprintf("%d:%s", a.BaseOffset, pair), a.NextOffset
	}
}

// run ignores errors, as clients that retry do.
func (h *history) run() {
	ctx := context.Background()
	for key := range strings.FieldsSeq("x x x x x a b a c") {
		h.put(key)
	}
	if _, err := h.offer(sequenced(7, 0, 0, true, "a=aborted"), AppendOptions{}); err == nil {
		h.put("d")
		marker := record.Marker{ProducerID: 7}.Batch(time.Now().UnixMilli())
		_, _ = h.offer(marker, AppendOptions{Origin: FromCoordinator})
	}
	if h.AdvanceStart(4) == nil && h.store.Checkpoint() == nil {
		h.start = 4
	}
	_, _ = h.store.RunDue(ctx)
	for range 2 { // The second pass merges what the first has shrunk.
		for key := range strings.FieldsSeq("b d b x") {
			h.put(key)
		}
		_, _ = h.Compact(ctx)
	}
	_, _ = h.store.RunDue(ctx)
	h.put("e")
}

func (h *history) verify() {
	h.t.Helper()
	h.endTransaction(7, 0, false)
	o := h.Offsets()
	if o.Start < h.start || o.Start > 4 || o.End <= h.end {
		h.t.Fatalf("the log runs from %d to %d, after %d to %d was acknowledged", o.Start, o.End, h.start, h.end)
	}
	got := h.consume(o.Start, 1, ToLastStable)
	for _, want := range h.latest {
		var offset record.Offset
		_, _ = fmt.Sscanf(want, "%d:", &offset)
		_, key, _ := strings.Cut(want[:strings.Index(want, "=")+1], ":")
		// A write that was not acknowledged may still have reached the log, and superseded this one.
		superseded := slices.ContainsFunc(got, func(r string) bool {
			return strings.Contains(r, key) && r[len(r)-8:] > want[len(want)-8:]
		})
		if offset >= o.Start && !slices.Contains(got, want) && !superseded {
			h.t.Fatalf("%s was acknowledged, and is not in %v\n%s", want, got, &h.lines)
		}
	}
	if text := strings.Join(got, " "); strings.Contains(text, "aborted") {
		h.t.Fatalf("an aborted record can be read: %s", text)
	}
	equal(h.t, "unfinished swaps", h.files(".log.swap")+h.files(".log.cleaned")+h.files(".txnindex.cleaned"), "[][][]")
}

func newHistory(t *testing.T, topic string) *history {
	t.Helper()
	f := newFixture(t, "log.cleaner.enable=false",
		"cleanup.policy=compact segment.bytes=1024 file.delete.delay.ms=0 "+topic)
	f.manual = true
	f.open()
	must(t, f.folders.SetClusterID("test"))
	return &history{fixture: f, latest: map[string]string{}}
}

func TestAFaultAtAnyStepLosesNothingAcknowledged(t *testing.T) {
	for name, c := range map[string]struct {
		topic string
		fault func(fs *fake.Disk, step int)
		after func(*fake.Disk)
	}{
		"crash":         {"", (*fake.Disk).StopAt, (*fake.Disk).Crash},
		"power loss":    {"flush.messages=1", (*fake.Disk).StopAt, (*fake.Disk).LosePower},
		"failed change": {"flush.messages=1", (*fake.Disk).FailAt, (*fake.Disk).Crash},
	} {
		t.Run(name, func(t *testing.T) {
			for step, reached := 1, true; reached; step++ {
				h := newHistory(t, c.topic)
				h.t = stepT{t, step}
				before := h.fs.Changes()
				c.fault(h.fs, step)
				h.run()
				_ = h.store.Close()
				reached = h.fs.Changes() >= before+step
				c.after(h.fs)
				h.reopen()
				h.verify()
				h.kill()
			}
		})
	}
}

func TestACrashDuringRecoveryLosesNothingEither(t *testing.T) {
	for step, reached := 1, true; reached; step++ {
		h := newHistory(t, "")
		h.t = stepT{t, step}
		before := h.fs.Changes()
		h.fs.StopAt(step)
		h.run()
		reached = h.fs.Changes() >= before+step
		for attempt := 1; ; attempt++ { // Each start gets one step further than the last.
			h.kill()
			h.fs.Crash()
			h.fs.StopAt(attempt)
			if h.tryOpen() == nil {
				break
			}
		}
		h.kill()
		h.fs.Crash()
		h.reopen()
		h.verify()
		h.kill()
	}
}

type stepT struct {
	*testing.T
	step int
}

func (t stepT) Fatalf(format string, args ...any) {
	t.Helper()
	t.T.Fatalf("with a fault at step %d: %s", t.step, fmt.Sprintf(format, args...))
}
