package clone

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/records"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/protocol/record"
)

// topicsAtOnce is how many are read side by side. More would only weigh on the source.
const topicsAtOnce = 4

func (c *cloner) copyRecords(ctx context.Context) error {
	source, err := records.NewSource(c.cluster)
	if err != nil {
		return err
	}
	defer source.Close()
	names := fileNames(c.topics)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(topicsAtOnce)
	for _, t := range c.topics {
		group.Go(func() error {
			w := &fixtureWriter{cloner: c, topic: t, name: names[t.Name]}
			w.settings = c.defaults.Layers(nil, nil).Topic(t.Configs)
			return w.copyFrom(ctx, source)
		})
	}
	return group.Wait()
}

// fixtureWriter copies the records of one topic.
type fixtureWriter struct {
	*cloner
	*topic
	name     string
	settings *config.Topic

	file  *os.File // Nil until the first record.
	out   *bufio.Writer
	lines api.LineWriter
	line  []byte

	largestBatch int
	newestMs     int64
}

// copyFrom reads as a read_committed consumer does, since a fixture cannot hold a transaction.
func (w *fixtureWriter) copyFrom(ctx context.Context, source reading.Source) error {
	if hasOpenTransaction(ctx, source, w.Name) {
		w.note("Records in or behind an open transaction are left out of", w.Name)
	}
	var err error
	selection := api.Selection{Last: w.Last, Since: w.Since, Committed: true}
	for r, failure := range reading.All(ctx, source, w.Name, selection) {
		err = failure
		if err == nil {
			err = w.write(r)
		}
		if err != nil {
			break
		}
	}
	if w.file == nil && errors.Is(err, reading.ErrDenied) {
		w.note("The records of these topics are unknown, since the user lacks the permission Read on them", w.Name)
		return nil
	}
	if w.file != nil {
		err = cmp.Or(err, w.out.Flush(), w.file.Close())
	}
	if err != nil {
		return fmt.Errorf("copying the records of %s: %w; try again, or leave it out with --topic", w.Name, err)
	}
	if w.records > 0 {
		w.fitSettings()
		w.logf("copied %s of %s", english.Plural(w.records, "record", ""), w.Name)
	}
	return nil
}

// hasOpenTransaction leaves errors to the read that follows. It asks for the stable ends last, so that records which
// arrive meanwhile do not pass for a transaction.
func hasOpenTransaction(ctx context.Context, source reading.Source, topic string) bool {
	t, err := source.Topic(ctx, topic)
	if err != nil {
		return false
	}
	all := reading.Spans(ctx, source, t, &api.Selection{}, reading.Earliest)
	stable := reading.Spans(ctx, source, t, &api.Selection{Committed: true}, reading.Earliest)
	return slices.ContainsFunc(stable, func(s reading.Span) bool { return s.Err == nil && s.End < all[s.Index].End })
}

func (w *fixtureWriter) write(r api.Record) (err error) {
	w.line = append(w.lines.Append(w.line[:0], &r), '\n')
	if why := w.whyNot(&r); why != "" {
		w.note(why, w.Name)
		return nil
	}
	if w.file == nil {
		if w.file, err = w.folder.fixture(w.name); err != nil {
			return err
		}
		w.out = bufio.NewWriterSize(w.file, 64<<10)
	}
	w.used.Note(&r)
	w.records++
	w.largestBatch = max(w.largestBatch, record.HeaderBytes+record.MaxOverheadBytes(len(r.Headers))+r.SizeBytes())
	w.newestMs = max(w.newestMs, *r.TimestampMs)
	if w.records%1000 == 0 {
		w.progress.Showf("copied %s records of %s", humanize.Comma(int64(w.records)), w.Name)
	}
	_, err = w.out.Write(w.line)
	return err
}

// whyNot is empty for a record that can be copied.
func (w *fixtureWriter) whyNot(r *api.Record) string {
	switch {
	case len(w.line) > api.MaxLineBytes:
		return "Records that take over " + humanize.IBytes(api.MaxLineBytes) + " as JSON are left out of"
	case r.Key == nil && w.settings.Compact:
		return "Records without a key, which a compacted topic does not accept, are left out of"
	case configuresConnect(r):
		return "Kafka Connect's settings of connectors, which hold passwords, are left out of"
	}
	return ""
}

// configuresConnect knows the records of Connect's config.storage.topic, which may have any name.
func configuresConnect(r *api.Record) bool {
	ofConnector := bytes.HasPrefix(r.Key, []byte("connector-")) || bytes.HasPrefix(r.Key, []byte("task-"))
	return ofConnector && bytes.HasPrefix(r.Value, []byte(`{"properties":`)) ||
		string(r.Key) == "session-key" && bytes.Contains(r.Value, []byte(`"algorithm"`))
}

// fitSettings lets the topic take its records, and keep them.
func (w *fixtureWriter) fitSettings() {
	w.Configs[config.HoldKey] = "true"
	w.note("Topics with records have " + config.HoldKey + "=true, so that retention and compaction leave those alone")
	raise := func(key, value string) {
		w.Configs[key] = value
		w.note(key+" is raised, so that the records load, in", w.Name)
	}
	if w.largestBatch > w.settings.MaxMessageBytes { // The source counts a record as it is compressed.
		raise("max.message.bytes", strconv.Itoa(w.largestBatch))
	}
	if int64(w.largestBatch) > w.settings.SegmentBytes {
		raise("segment.bytes", strconv.Itoa(w.largestBatch))
	}
	if w.settings.LogAppendTime {
		w.note("Under LogAppendTime, records get the time at which they are loaded, in", w.Name)
		return
	}
	if w.settings.TimestampBeforeMaxMillis != math.MaxInt64 { // One day, every record would be too old to load.
		raise("message.timestamp.before.max.ms", noLimit)
	}
	if w.newestMs-time.Now().UnixMilli() > w.settings.TimestampAfterMaxMillis {
		raise("message.timestamp.after.max.ms", noLimit)
	}
}
