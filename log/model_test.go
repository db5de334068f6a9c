package log

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/protocol/record"
)

// entry is one record, or one marker, of the plain in-memory log that the real one must agree with.
type entry struct {
	offset, batchStart, batchEnd record.Offset
	timestamp                    int64
	epoch                        record.LeaderEpoch
	key, text                    string
	producer                     int64 // Of its transaction, or -1.
	marker, commit               bool
}

type model struct {
	*fixture
	entries    []entry
	start, end record.Offset
	epoch      record.LeaderEpoch
	compacted  bool
}

// outcome tells whether a record's transaction has ended, and whether it counts.
func (m *model) outcome(i int) (ended, counts bool) {
	e := m.entries[i]
	if e.producer < 0 || e.marker {
		return true, !e.marker
	}
	at := slices.IndexFunc(m.entries[i:], func(later entry) bool { return later.marker && later.producer == e.producer })
	return at >= 0, at >= 0 && m.entries[i+at].commit
}

// committed is what a read_committed consumer sees.
func (m *model) committed(from record.Offset) (seen []entry) {
	for i, e := range m.entries {
		ended, counts := m.outcome(i)
		if !ended {
			break
		}
		if counts && e.offset >= from {
			seen = append(seen, e)
		}
	}
	return seen
}

func (m *model) note(b record.Batch, origin Origin, entries ...entry) {
	a, err := m.offer(b, AppendOptions{Origin: origin, LeaderEpoch: m.epoch})
	must(m.t, err)
	equal(m.t, "offset", a.BaseOffset, m.end)
	for _, e := range entries {
		e.offset, e.batchStart, e.batchEnd, e.epoch = m.end, a.BaseOffset, a.NextOffset, m.epoch
		m.entries, m.end = append(m.entries, e), m.end+1
	}
}

func (m *model) produce(t *rapid.T) {
	for range rapid.IntRange(1, 8).Draw(t, "batches") {
		var b record.Builder
		producer := rapid.SampledFrom([]int64{-1, -1, 1, 2}).Draw(t, "producer")
		if producer >= 0 {
			b.SetProducer(producer, 0, record.NoSequence)
			b.SetTransactional()
		}
		var entries []entry
		for i := range record.Offset(rapid.IntRange(1, 4).Draw(t, "records")) {
			key := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f"}).Draw(t, "key")
			timestamp := ago(time.Hour).UnixMilli()/1e6*1e6 + rapid.Int64Range(0, 99).Draw(t, "time")
			value := fmt.Sprintf("%08d%s", m.end+i, strings.Repeat(".", rapid.IntRange(0, 150).Draw(t, "size")))
			b.Add(timestamp, []byte(key), []byte(value))
			text := fmt.Sprintf("%d:%s=%.8s", m.end+i, key, value)
			entries = append(entries, entry{timestamp: timestamp, key: key, text: text, producer: producer})
		}
		m.note(b.Build(), FromCoordinator, entries...)
	}
}

func (m *model) endTransaction(t *rapid.T) {
	marker := record.Marker{ProducerID: rapid.Int64Range(1, 2).Draw(t, "producer"), Commit: rapid.Bool().Draw(t, "commit")}
	at := ago(time.Hour).UnixMilli() / 1e6 * 1e6
	m.note(marker.Batch(at), FromCoordinator,
		entry{timestamp: at, producer: marker.ProducerID, marker: true, commit: marker.Commit})
}

func (m *model) truncate(t *rapid.T) {
	if m.compacted {
		t.Skip("what compaction has seen is committed, and is never truncated")
	}
	to := record.Offset(rapid.Int64Range(int64(m.start), int64(m.end)).Draw(t, "to"))
	must(m.t, m.Truncate(to))
	if i := slices.IndexFunc(m.entries, func(e entry) bool { return e.batchEnd > to }); i >= 0 {
		m.entries, m.end = m.entries[:i], m.entries[i].batchStart
	}
	m.start = min(m.start, m.end)
	m.epoch++
}

func (m *model) deleteRecords(t *rapid.T) {
	m.start = record.Offset(rapid.Int64Range(int64(m.start), int64(m.end)).Draw(t, "start"))
	must(m.t, m.AdvanceStart(m.start))
	must(m.t, m.store.Checkpoint())
	_, err := m.store.RunDue(context.Background())
	must(m.t, err)
}

func (m *model) compact(*rapid.T) {
	m.set("cleanup.policy=compact")
	_, err := m.Compact(context.Background())
	must(m.t, err)
	m.set("cleanup.policy=delete")
	m.compacted = true
}

func (m *model) restart(t *rapid.T) {
	switch rapid.IntRange(0, 2).Draw(t, "how") {
	case 0:
		m.stop()
	case 1:
		m.kill()
	default:
		must(m.t, m.Sync(m.end))
		m.kill()
		m.fs.LosePower()
	}
	m.reopen()
	equal(m.t, "data missing", m.store.DataMissing(), false)
	m.epoch++
}

func (m *model) check(t *rapid.T) {
	o := m.Offsets()
	equal(t, "start and end", [2]record.Offset{o.Start, o.End}, [2]record.Offset{m.start, m.end})
	stats := m.Stats()
	equal(t, "bytes in use", m.store.UsedBytes(), stats.SizeBytes+stats.AwaitingUnlinkBytes)

	from := record.Offset(rapid.Int64Range(int64(m.start), int64(m.end)).Draw(t, "from"))
	got := m.consume(from, rapid.IntRange(0, 3000).Draw(t, "max bytes"), ToLastStable)
	all := m.committed(from)
	for i, e := range all {
		if len(got) > 0 && got[0] == e.text {
			got = got[1:]
			equal(t, "epoch of "+e.text, m.EpochAt(e.offset), e.epoch)
		} else if !m.compacted || !slices.ContainsFunc(all[i+1:], func(later entry) bool { return later.key == e.key }) {
			t.Fatalf("%s is missing; the log goes on with %v", e.text, got)
		}
	}
	equal(t, "records that should not be there", strings.Join(got, " "), "")
	if !m.compacted && len(m.entries) > 0 {
		m.checkTime(t, m.entries[0].timestamp/1e6*1e6+rapid.Int64Range(0, 100).Draw(t, "time"))
	}
}

func (m *model) checkTime(t *rapid.T, timestamp int64) {
	want, newest := notFound, notFound
	for _, e := range slices.Backward(m.entries) {
		if e.offset >= m.start && e.timestamp >= timestamp {
			want = Found{e.offset, e.timestamp, e.epoch}
		}
		if e.offset >= m.start && e.timestamp >= newest.Timestamp {
			newest = Found{e.offset, e.timestamp, e.epoch}
		}
	}
	got, err := m.OffsetForTime(timestamp)
	must(t, err)
	equal(t, "found by time", got, want)
	got, err = m.OffsetOfMaxTimestamp()
	must(t, err)
	equal(t, "newest", got, newest)
}

func TestALogAgreesWithAPlainOneAtAnySegmentSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		node := fmt.Sprint("log.cleaner.dedupe.buffer.size=", rapid.SampledFrom([]int{100, 1 << 20}).Draw(t, "buffer"))
		topic := fmt.Sprintf("segment.bytes=%d index.interval.bytes=%d compression.type=%s",
			rapid.IntRange(1024, 20_000).Draw(t, "segment"), rapid.IntRange(0, 1000).Draw(t, "interval"),
			rapid.SampledFrom([]string{"producer", "snappy"}).Draw(t, "codec"))
		m := &model{fixture: newFixture(t, node, topic)}
		m.manual = true
		m.fs.ActLikeWindows()
		m.open()
		defer func() { m.kill() }()
		t.Repeat(map[string]func(*rapid.T){
			"produce": m.produce, "produce more": m.produce, "end transaction": m.endTransaction, "truncate": m.truncate,
			"delete records": m.deleteRecords, "compact": m.compact, "restart": m.restart, "": m.check,
		})
	})
}
