package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/bulk"
)

const (
	chunkBytes   = 256 << 10
	queuedChunks = 4
	// callBytes ends a call to the broker. The chunk that passes it is the last.
	callBytes = 1 << 20
)

// recordQueue lets the input be read while the broker writes what came before. Only one call is under way at a time, so
// the records keep their order, and none follows one that was refused.
type recordQueue struct {
	chunks    chan []byte   // Records in their binary form.
	spare     chan []byte   // The memory of those that were taken.
	abandoned chan struct{} // Closed when no more chunks will be taken.
	err       error         // Why the input ended. It may be read once chunks is closed.

	pending []byte
}

func newRecordQueue() *recordQueue {
	q := &recordQueue{
		chunks: make(chan []byte, queuedChunks), spare: make(chan []byte, queuedChunks), abandoned: make(chan struct{}),
	}
	for range queuedChunks {
		q.spare <- nil
	}
	return q
}

var errAbandoned = errors.New("the broker takes no more records")

// watch hands over what is pending before it waits for more input, so that a typed line goes out at once.
func (q *recordQueue) watch(input io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if err := q.handOver(); err != nil {
			return 0, err
		}
		return input.Read(p)
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (q *recordQueue) handOver() error {
	if len(q.pending) == 0 {
		return nil
	}
	select {
	case spare := <-q.spare:
		q.chunks <- q.pending
		q.pending = spare[:0]
		return nil
	case <-q.abandoned:
		return errAbandoned
	}
}

// fill queues the records up to the first error.
func (q *recordQueue) fill(source iter.Seq2[api.Record, error]) {
	defer close(q.chunks)
	for r, err := range source {
		if err == nil {
			q.pending = bulk.Append(q.pending, &r)
			if len(q.pending) >= chunkBytes {
				err = q.handOver()
			}
		}
		if err != nil {
			q.err = err
			break
		}
	}
	_ = q.handOver() // If it is abandoned, nobody asks.
}

// appendNext waits for records, and adds those that are queued. At the end it adds none.
func (q *recordQueue) appendNext(body []byte) []byte {
	for chunk := range q.chunks {
		body = append(body, chunk...)
		q.spare <- chunk
		if len(body) >= callBytes || len(q.chunks) == 0 {
			break
		}
	}
	return body
}

// recordWriter sends records, and adds up where they went.
type recordWriter struct {
	command *produceCommand
	options []byte // The line that each body begins with.
	totals  api.WrittenTotals
}

type writtenList struct {
	Written []api.Written `json:"written"`
}

func newRecordWriter(c *produceCommand) *recordWriter {
	options := api.ProduceOptions{Partitioner: c.Partitioner, Subject: c.Subject, KeySubject: c.KeySubject}
	line, _ := json.Marshal(options) // They are strings.
	return &recordWriter{command: c, options: append(line, '\n'), totals: api.WrittenTotals{}}
}

// bodies gives those of the calls, each until the next, up to the input's end or its first error.
func (w *recordWriter) bodies(queue *recordQueue) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		body := slices.Clone(w.options)
		for {
			body = queue.appendNext(body[:len(w.options)])
			if len(body) == len(w.options) || !yield(body) {
				return
			}
		}
	}
}

// sendAll writes as it reads, up to the first bad line. A pipe may never end.
func (w *recordWriter) sendAll(ctx context.Context, queue *recordQueue) error {
	defer w.command.progress.Clear()
	for body := range w.bodies(queue) {
		if err := w.send(ctx, body); err != nil {
			return err
		}
	}
	return queue.err
}

// sendAllOrNone keeps the records in a temporary file until all are read, so that a bad line writes nothing.
func (w *recordWriter) sendAllOrNone(ctx context.Context, queue *recordQueue) error {
	defer w.command.progress.Clear()
	spool, err := os.CreateTemp("", "minikafka-produce-")
	if err != nil {
		return explainSpool(err)
	}
	if os.Remove(spool.Name()) != nil { // So that a kill leaves nothing. Windows refuses while it is open.
		defer os.Remove(spool.Name())
	}
	defer spool.Close()
	var sizes []int
	var total uint64
	for body := range w.bodies(queue) {
		if _, err := spool.Write(body); err != nil {
			return explainSpool(err)
		}
		sizes = append(sizes, len(body))
		total += uint64(len(body))
		w.command.progress.Showf("checked %s of records", humanize.IBytes(total))
	}
	if queue.err != nil {
		return queue.err
	}
	var body []byte
	var position int64
	for _, size := range sizes {
		body = slices.Grow(body[:0], size)[:size]
		if _, err := spool.ReadAt(body, position); err != nil {
			return explainSpool(err)
		}
		position += int64(size)
		if err := w.send(ctx, body); err != nil {
			return err
		}
	}
	return nil
}

func explainSpool(err error) error {
	return fmt.Errorf("keeping the records until the whole file is checked: %w; "+
		"make room there, or pipe the file in, which writes it as it is read", err)
}

func (w *recordWriter) send(ctx context.Context, body bulkBody) error {
	c := w.command
	answer, err := fetch[writtenList](ctx, &c.apiFlags, post(topicPath(c.Topic, "records"), body))
	if err != nil {
		return err
	}
	if len(answer.Written) > 0 && answer.Written[0].MadeTopic {
		c.warnf("made the topic %s on first use", c.Topic)
	}
	w.totals.Add(answer.Written)
	if len(answer.Written) > 0 {
		c.progress.Showf("wrote %s records", humanize.Comma(int64(w.totals.Count())))
	}
	return nil
}

func (w *recordWriter) report() error {
	list := writtenList{w.totals.List()}
	expired := 0
	for _, written := range list.Written {
		expired += written.PastRetention
	}
	if expired > 0 {
		w.command.warnf("warning: the timestamps of %s are already past the topic's retention.ms, so the "+
			"next check may delete them; set retention.ms=-1 to keep them", english.Plural(expired, "record", ""))
	}
	if w.command.JSON {
		return json.NewEncoder(os.Stdout).Encode(list)
	}
	p := console.NewPrinter(os.Stdout)
	for _, written := range list.Written {
		p.Linef("%s-%d: wrote %s from offset %d.", w.command.Topic, written.Partition,
			english.Plural(written.Count, "record", ""), written.BaseOffset)
	}
	return p.Flush()
}
