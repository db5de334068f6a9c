//go:build unix

package storage

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

const (
	segmentBytes = 1 << 20 // The least that Kafka accepts.
	oneHour      = "3600000"
	fillerKey    = "filler"
)

// eager is a broker that looks for work ten times a second.
func eager() cluster.Options {
	return cluster.Options{Props: map[string]string{
		"log.initial.task.delay.ms":       "0",
		"log.retention.check.interval.ms": "100",
		"log.cleaner.backoff.ms":          "100",
		"log.cleaner.dedupe.buffer.size":  "2097152", // Kafka zeroes all of it for each pass.
	}}
}

func shared(t *testing.T) *kit.Env {
	t.Parallel()
	return kit.Shared(t)
}

func ago(d time.Duration) int64 { return time.Now().Add(-d).UnixMilli() }

// partition is partition 0 of a topic on node 1.
type partition struct {
	*kit.Env
	topic string
}

// newPartition makes a topic with 1 MiB segments, unless the configs say otherwise.
func newPartition(e *kit.Env, configs ...string) partition {
	e.T.Helper()
	return partition{e, e.Topic(1, 1, append([]string{fmt.Sprint("segment.bytes=", segmentBytes)}, configs...)...)}
}

// newCompacted makes a compacted topic that is cleaned as soon as a closed segment is dirty.
func newCompacted(e *kit.Env, configs ...string) partition {
	e.T.Helper()
	return newPartition(e, append([]string{"cleanup.policy=compact", "min.cleanable.dirty.ratio=0"}, configs...)...)
}

// records reads "a=1 b=2 a". A bare key is a tombstone. A zero time means now.
func records(time int64, pairs string) []kit.Record {
	var all []kit.Record
	for pair := range strings.FieldsSeq(pairs) {
		key, value, hasValue := strings.Cut(pair, "=")
		r := kit.Record{Key: []byte(key), Time: time}
		if hasValue {
			r.Value = []byte(value)
		}
		all = append(all, r)
	}
	return all
}

// sized is a batch of exactly that many bytes, with one record.
func sized(size int, time int64, key string) []byte {
	padding := bytes.Repeat([]byte{'.'}, size)
	length := size - 100
	for range 3 { // The lengths inside a record are varints, so the first guess may be a little off.
		batch := kit.Batch(kit.Record{Key: []byte(key), Value: padding[:length], Time: time})
		if len(batch) == size {
			return batch
		}
		length += size - len(batch)
	}
	panic(fmt.Sprint("no batch has ", size, " bytes"))
}

func (p partition) append(batch []byte) int64 {
	p.T.Helper()
	resp := p.Produce(1, p.topic, batch)
	kit.Code(p.T, "produce", resp.ErrorCode, nil)
	return resp.BaseOffset
}

// write appends one batch for each argument, and returns the offset of the first.
func (p partition) write(batches ...string) int64 {
	p.T.Helper()
	first := p.writeAt(0, batches[0])
	for _, pairs := range batches[1:] {
		p.writeAt(0, pairs)
	}
	return first
}

func (p partition) writeAt(time int64, pairs string) int64 {
	p.T.Helper()
	return p.append(kit.Batch(records(time, pairs)...))
}

// fill appends one full segment, of one record, for each time. Any earlier segment is closed by that.
func (p partition) fill(times ...int64) {
	p.T.Helper()
	for _, time := range times {
		p.append(sized(segmentBytes, time, fillerKey))
	}
}

// seal closes the active segment. It uses up one offset.
func (p partition) seal() { p.T.Helper(); p.fill(0) }

func (p partition) offset(timestamp int64) int64 {
	p.T.Helper()
	resp := p.ListOffset(1, p.topic, timestamp)
	kit.Code(p.T, "list offsets", resp.ErrorCode, nil)
	return resp.Offset
}

func (p partition) start() int64 { p.T.Helper(); return p.offset(-2) }
func (p partition) end() int64   { p.T.Helper(); return p.offset(-1) }

// show prints records as "0:a=1 3:b", with long values cut short and without the fillers.
func show(records []*kgo.Record) string {
	var words []string
	for _, r := range records {
		switch {
		case string(r.Key) == fillerKey:
		case r.Value == nil:
			words = append(words, fmt.Sprintf("%d:%s", r.Offset, r.Key))
		default:
			words = append(words, fmt.Sprintf("%d:%s=%.3s", r.Offset, r.Key, r.Value))
		}
	}
	return strings.Join(words, " ")
}

func (p partition) contents() string { p.T.Helper(); return show(p.ReadAll(1, p.topic)) }

func (p partition) dir() string { return filepath.Join(p.Node(1).DataDir, p.topic+"-0") }

func (p partition) file(base int64, suffix string) string {
	return filepath.Join(p.dir(), fmt.Sprintf("%020d%s", base, suffix))
}

func (p partition) files(pattern string) []string {
	found, _ := filepath.Glob(filepath.Join(p.dir(), pattern))
	return found
}

// segments prints the base offsets in the names of the .log files, as "[0 3 6]".
func (p partition) segments() string {
	p.T.Helper()
	var bases []int64
	for _, path := range p.files("*.log") {
		base, err := strconv.ParseInt(strings.TrimSuffix(filepath.Base(path), ".log"), 10, 64)
		kit.Must(p.T, err)
		bases = append(bases, base)
	}
	return fmt.Sprint(bases)
}

// set changes configs of the live topic and waits until the broker reports them. A bare key is deleted.
func (p partition) set(configs ...string) {
	p.T.Helper()
	var changes []kadm.AlterConfig
	for _, config := range configs {
		if key, value, ok := strings.Cut(config, "="); ok {
			changes = append(changes, kadm.AlterConfig{Op: kadm.SetConfig, Name: key, Value: &value})
		} else {
			changes = append(changes, kadm.AlterConfig{Op: kadm.DeleteConfig, Name: key})
		}
	}
	altered, err := p.Admin.AlterTopicConfigs(p.Ctx, changes, p.topic)
	kit.Must(p.T, err)
	kit.Must(p.T, altered[0].Err)
	// Changes take effect in order, so a later topic being served shows that this one has.
	p.Topic(1, 1)
}

func (p partition) deleteRecords(offset int64) kmsg.DeleteRecordsResponseTopicPartition {
	p.T.Helper()
	req := &kmsg.DeleteRecordsRequest{Version: 2, TimeoutMillis: 30_000, Topics: []kmsg.DeleteRecordsRequestTopic{
		{Topic: p.topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: offset}}},
	}}
	return kit.Do[*kmsg.DeleteRecordsResponse](p.Env, 1, req).Topics[0].Partitions[0]
}

// await waits until get returns want.
func await[V comparable](t testing.TB, what string, get func() V, want V) {
	t.Helper()
	kit.Eventually(t, func() error {
		if got := get(); got != want {
			return fmt.Errorf("%s: got %v, want %v", what, got, want)
		}
		return nil
	})
}

// letRetentionRun returns once retention has had its chance at every topic, so that a test can say what it left alone.
// It watches a topic of its own expire three times: the middle pass began and ended within the call.
func letRetentionRun(e *kit.Env) {
	e.T.Helper()
	witness := newPartition(e, "retention.ms="+oneHour)
	for range 3 {
		await(e.T, "start of a topic that must expire", witness.start, witness.writeAt(ago(2*time.Hour), "k=v")+1)
	}
}

// letCleanerRun does the same for compaction.
func letCleanerRun(e *kit.Env) {
	e.T.Helper()
	witness := newCompacted(e)
	for range 3 {
		last := witness.write("k=old k=new") + 1
		witness.seal()
		await(e.T, "a topic that must be compacted", witness.contents, fmt.Sprintf("%d:k=new", last))
	}
}

// startAgain launches the stopped node and waits until it serves these partitions.
func startAgain(e *kit.Env, partitions ...partition) {
	e.T.Helper()
	kit.Must(e.T, e.Node(1).Launch())
	kit.Must(e.T, e.WaitReady())
	for _, p := range partitions {
		await(e.T, "error code of "+p.topic, func() int16 { return p.ListOffset(1, p.topic, -1).ErrorCode }, 0)
	}
}

// rewrite edits a file of the stopped node.
func rewrite(t testing.TB, path string, edit func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	kit.Must(t, err)
	kit.Must(t, os.WriteFile(path, edit(data), 0o644))
}
