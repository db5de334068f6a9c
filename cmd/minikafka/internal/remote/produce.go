package remote

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/clock"
)

const (
	// maxRecordBytes is above Kafka's default for a batch, and within an HTTP body however it is escaped.
	maxRecordBytes = 2 << 20
	callBytes      = 256 << 10
)

type produceCommand struct {
	Topic        string   `arg:"" help:"The topic."`
	Key          *string  `xor:"key" help:"The key of every record."`
	KeySeparator string   `xor:"key,separator" placeholder:"TEXT" help:"Each line's key ends at this text. \\t is a tab."`
	Partition    *int32   `placeholder:"N" help:"Write to this partition, not the one that the key picks."`
	Timestamp    string   `placeholder:"TIME" help:"Unix milliseconds, RFC 3339, or from now, as in --timestamp=-8d."`
	Null         bool     `xor:"value,separator" help:"Write a tombstone, with no value, instead of reading lines."`
	Count        *int     `placeholder:"N" help:"Write this many records of filler instead of reading lines."`
	Size         *int     `xor:"value" placeholder:"BYTES" help:"The size of each record of filler; 100 by default."`
	Header       []string `sep:"none" placeholder:"K=V" help:"Add this header to every record. Repeatable."`
	Format       string   `enum:"lines,jsonl" default:"lines" help:"A value on each line, or what consume --json prints."`
	Subject      string   `placeholder:"S" help:"Take values as JSON, and encode them with this subject's latest schema."`
	KeySubject   string   `placeholder:"S" help:"The same for keys."`
	Message      string   `placeholder:"NAME" help:"The Protobuf message that the values are, if not the schema's first."`
	KeyMessage   string   `placeholder:"NAME" help:"The same for keys."`
	PartitionerFlag
	apiFlags
}

// PartitionerFlag says where keys belong.
type PartitionerFlag struct {
	Partitioner string `placeholder:"HASH" help:"Place keys as Java (murmur2), librdkafka (crc32) or Sarama (fnv1a) does."`
}

// Run writes one record for each line of stdin, or what the flags ask for.
func (c *produceCommand) Run(ctx context.Context) error {
	w := &recordWriter{command: c, totals: map[int32]api.Written{}}
	source, err := c.source(w.stdin(ctx))
	if err != nil {
		return err
	}
	err = w.flush(ctx) // With nothing to send, it checks the topic before anyone types.
	if err == nil {
		err = w.writeAll(ctx, source)
	}
	if err != nil && len(w.totals) == 0 {
		return err
	}
	return errors.Join(err, w.report())
}

func (c *produceCommand) source(stdin io.Reader) (iter.Seq2[api.Record, error], error) {
	template, err := c.template()
	switch filler := c.Null || c.Count != nil || c.Size != nil; {
	case err != nil:
		return nil, err
	case c.Format == "jsonl" && (filler || c.KeySeparator != ""):
		return nil, errors.New("--format jsonl reads whole records; leave out --key-separator, --null, --count and --size")
	case c.Format == "jsonl":
		return c.jsonLines(template, stdin), checkFile()
	case filler:
		return c.filler(template), nil
	case c.Subject != "" && c.KeySeparator == "":
		return c.documents(template, stdin), nil
	}
	return c.lines(template, stdin), nil
}

// template holds what the flags give to every record.
func (c *produceCommand) template() (api.Record, error) {
	r := api.Record{Partition: c.Partition, KeyMessage: c.KeyMessage, ValueMessage: c.Message}
	if c.Key != nil {
		r.Key = api.Bytes(*c.Key)
	}
	for _, header := range c.Header {
		key, value, found := strings.Cut(header, "=")
		if !found {
			return r, fmt.Errorf("--header takes KEY=VALUE, not %q", header)
		}
		r.Headers = append(r.Headers, api.Header{Key: key, Value: api.Bytes(value)})
	}
	if c.Timestamp != "" {
		ms, err := clock.ParseTime(c.Timestamp, time.Now())
		if err != nil {
			return r, fmt.Errorf("--timestamp: %w", err)
		}
		r.TimestampMs = &ms
	}
	return r, nil
}

// recordWriter gathers records into calls, and adds up where they went.
type recordWriter struct {
	command      *produceCommand
	pending      []api.Record
	pendingBytes int
	totals       map[int32]api.Written
}

type writtenList struct {
	Written []api.Written `json:"written"`
}

// stdin sends what is pending before it waits for more, so that a typed line goes out at once.
func (w *recordWriter) stdin(ctx context.Context) io.Reader {
	return bufio.NewReaderSize(readerFunc(func(p []byte) (int, error) {
		if len(w.pending) > 0 {
			if err := w.flush(ctx); err != nil {
				return 0, err
			}
		}
		return os.Stdin.Read(p)
	}), callBytes)
}

func (w *recordWriter) writeAll(ctx context.Context, source iter.Seq2[api.Record, error]) error {
	const overheadBytes = 64
	for r, err := range source {
		if err != nil {
			return errors.Join(w.flush(ctx), err)
		}
		w.pending, w.pendingBytes = append(w.pending, r), w.pendingBytes+overheadBytes+len(r.Key)+len(r.Value)
		for _, h := range r.Headers {
			w.pendingBytes += len(h.Key) + len(h.Value)
		}
		if w.pendingBytes >= callBytes {
			if err := w.flush(ctx); err != nil {
				return err
			}
		}
	}
	return w.flush(ctx)
}

func (w *recordWriter) flush(ctx context.Context) error {
	call := post(topicPath(w.command.Topic, "records"), struct {
		Records []api.Record `json:"records"`
		api.ProduceOptions
	}{w.pending, api.ProduceOptions{
		Partitioner: w.command.Partitioner, Subject: w.command.Subject, KeySubject: w.command.KeySubject,
	}})
	w.pending, w.pendingBytes = nil, 0
	answer, err := fetch[writtenList](ctx, &w.command.apiFlags, call)
	if err != nil {
		return err
	}
	if len(answer.Written) > 0 && answer.Written[0].MadeTopic {
		fmt.Fprintln(os.Stderr, console.Printable(fmt.Sprintf("minikafka: made the topic %s on first use", w.command.Topic)))
	}
	for _, written := range answer.Written {
		if total, seen := w.totals[written.Partition]; seen {
			written.BaseOffset, written.Count = total.BaseOffset, total.Count+written.Count
			written.PastRetention += total.PastRetention
		}
		w.totals[written.Partition] = written
	}
	return nil
}

func (w *recordWriter) report() error {
	list := writtenList{[]api.Written{}}
	expired := 0
	for _, index := range slices.Sorted(maps.Keys(w.totals)) {
		list.Written, expired = append(list.Written, w.totals[index]), expired+w.totals[index].PastRetention
	}
	if expired > 0 {
		fmt.Fprintf(os.Stderr, "minikafka: warning: the timestamps of %s are already past the topic's retention.ms, so the "+
			"next check may delete them; set retention.ms=-1 to keep them\n", english.Plural(expired, "record", ""))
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
