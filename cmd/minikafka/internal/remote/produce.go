package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/progress"
)

// maxRecordBytes is above Kafka's default for a batch.
const maxRecordBytes = 2 << 20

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

	progress *progress.Line
}

// PartitionerFlag says where keys belong.
type PartitionerFlag struct {
	Partitioner string `placeholder:"HASH" help:"Place keys as Java (murmur2), librdkafka (crc32) or Sarama (fnv1a) does."`
}

// Run writes one record for each line of stdin, or what the flags ask for.
func (c *produceCommand) Run(ctx context.Context) error {
	c.progress = progress.NewLine(nil)
	if c.fillsIn() || !isatty.IsTerminal(os.Stdin.Fd()) { // It would run into what is being typed.
		c.progress = progress.NewLine(console.Terminal())
	}
	queue := newRecordQueue()
	defer close(queue.abandoned)
	w := newRecordWriter(c)
	source, err := c.source(bufio.NewReaderSize(queue.watch(os.Stdin), chunkBytes))
	if err != nil {
		return err
	}
	if err := w.send(ctx, w.options); err != nil { // With nothing to send, it checks the topic before anyone types.
		return err
	}
	go queue.fill(source)
	if info, statErr := os.Stdin.Stat(); c.Format == "jsonl" && statErr == nil && info.Mode().IsRegular() {
		err = w.sendAllOrNone(ctx, queue)
	} else {
		err = w.sendAll(ctx, queue)
	}
	if err != nil && len(w.totals) == 0 {
		return err
	}
	return errors.Join(err, w.report())
}

// fillsIn reports whether the records come from the flags, and not from stdin.
func (c *produceCommand) fillsIn() bool { return c.Null || c.Count != nil || c.Size != nil }

// warnf prints a line on stderr.
func (c *produceCommand) warnf(format string, args ...any) {
	c.progress.Clear()
	fmt.Fprintln(os.Stderr, console.Printable("minikafka: "+fmt.Sprintf(format, args...)))
}

func (c *produceCommand) source(stdin io.Reader) (iter.Seq2[api.Record, error], error) {
	template, err := c.template()
	switch filler := c.fillsIn(); {
	case err != nil:
		return nil, err
	case c.Format == "jsonl" && (filler || c.KeySeparator != ""):
		return nil, errors.New("--format jsonl reads whole records; leave out --key-separator, --null, --count and --size")
	case c.Format == "jsonl":
		return c.jsonLines(template, stdin), nil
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
	var err error
	if r.Headers, err = parseHeaders(c.Header); err != nil {
		return r, err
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

func parseHeaders(flags []string) (headers []api.Header, _ error) {
	for _, header := range flags {
		key, value, found := strings.Cut(header, "=")
		if !found {
			return nil, fmt.Errorf("--header takes KEY=VALUE, not %q", header)
		}
		headers = append(headers, api.Header{Key: key, Value: api.Bytes(value)})
	}
	return headers, nil
}
