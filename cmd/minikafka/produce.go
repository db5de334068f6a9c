package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/minikafka/minikafka/lab"
)

const (
	// maxRecordBytes is above Kafka's default for a batch, and within an HTTP body however it is escaped.
	maxRecordBytes = 2 << 20
	callBytes      = 256 << 10
)

type produceCommand struct {
	Topic        string  `arg:"" help:"The topic."`
	Key          *string `xor:"key" help:"The key of every record."`
	KeySeparator string  `xor:"key,separator" placeholder:"TEXT" help:"Take each line's key from before this text."`
	Partition    *int32  `placeholder:"N" help:"Write to this partition, not the one that the key picks."`
	Timestamp    string  `placeholder:"TIME" help:"Unix milliseconds, RFC 3339, or from now, as in --timestamp=-8d."`
	Null         bool    `xor:"value,separator" help:"Write a tombstone, with no value, instead of reading lines."`
	Count        *int    `placeholder:"N" help:"Write this many records of filler instead of reading lines."`
	Size         *int    `xor:"value" placeholder:"BYTES" help:"The size of each record of filler; 100 by default."`
	apiFlags
}

// Run writes one record for each line of stdin, or what the flags ask for.
func (c *produceCommand) Run(ctx context.Context) error {
	template := lab.Record{Partition: c.Partition}
	if c.Key != nil {
		template.Key = lab.Bytes(*c.Key)
	}
	if c.Timestamp != "" {
		ms, err := parseTimestamp(c.Timestamp, time.Now())
		if err != nil {
			return err
		}
		template.TimestampMs = &ms
	}
	w := &recordWriter{command: c, totals: map[int32]lab.Written{}}
	source := c.lines(ctx, template, w)
	if c.Null || c.Count != nil || c.Size != nil {
		source = c.filler(template)
	}
	err := w.flush(ctx) // With nothing to send, it checks the topic before anyone types.
	if err == nil {
		err = w.writeAll(ctx, source)
	}
	if err != nil && len(w.totals) == 0 {
		return err
	}
	return errors.Join(err, w.report())
}

func parseTimestamp(text string, now time.Time) (int64, error) {
	if ms, err := strconv.ParseInt(text, 10, 64); err == nil {
		return ms, nil
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t.UnixMilli(), nil
	}
	var distance lab.Duration
	if strings.ContainsAny(text[:1], "+-") && distance.UnmarshalText([]byte(text)) == nil {
		return now.Add(time.Duration(distance)).UnixMilli(), nil
	}
	return 0, fmt.Errorf("--timestamp takes Unix milliseconds, a time such as 2026-01-31T12:00:00Z, "+
		"or a distance from now such as -8d or +30m, not %q", text)
}

// lines sends what it has before it waits for more, so that a typed line goes out at once.
func (c *produceCommand) lines(ctx context.Context, r lab.Record, w *recordWriter) iter.Seq2[lab.Record, error] {
	return func(yield func(lab.Record, error) bool) {
		scanner := bufio.NewScanner(readerFunc(func(p []byte) (int, error) {
			if len(w.pending) > 0 {
				if err := w.flush(ctx); err != nil {
					return 0, err
				}
			}
			return os.Stdin.Read(p)
		}))
		scanner.Buffer(make([]byte, callBytes), maxRecordBytes)
		line := 1
		for ; scanner.Scan() && scanner.Err() == nil; line++ { // After an error, what is left may be half a line.
			var err error
			r.Key, r.Value, err = c.parseLine(line, scanner.Bytes(), r.Key)
			if !yield(r, err) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(r, fmt.Errorf("line %d is longer than %d bytes; write it with a Kafka client", line, maxRecordBytes))
		} else if err != nil {
			yield(r, err)
		}
	}
}

func (c *produceCommand) parseLine(number int, line, key []byte) (_, value []byte, _ error) {
	if number == 1 {
		if bytes.HasPrefix(line, []byte("\xff\xfe")) || bytes.HasPrefix(line, []byte("\xfe\xff")) {
			return nil, nil, errors.New("the input is UTF-16; save it as UTF-8")
		}
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
	}
	line = bytes.Clone(line)
	if c.KeySeparator == "" {
		return key, line, nil
	}
	key, value, found := bytes.Cut(line, []byte(c.KeySeparator))
	if !found {
		return nil, nil, fmt.Errorf("line %d has no %q after its key", number, c.KeySeparator)
	}
	return key, value, nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (c *produceCommand) filler(r lab.Record) iter.Seq2[lab.Record, error] {
	count, size := *cmp.Or(c.Count, new(1)), *cmp.Or(c.Size, new(100))
	return func(yield func(lab.Record, error) bool) {
		if count < 0 || size < 0 || size > maxRecordBytes {
			yield(r, fmt.Errorf("--count must be 0 or more, and --size from 0 to %d", maxRecordBytes))
			return
		}
		for i := range count {
			if !c.Null {
				r.Value = bytes.Repeat([]byte{'.'}, size)
				copy(r.Value, fmt.Sprint("record-", i))
			}
			if !yield(r, nil) {
				return
			}
		}
	}
}

// recordWriter gathers records into calls, and adds up where they went.
type recordWriter struct {
	command      *produceCommand
	pending      []lab.Record
	pendingBytes int
	totals       map[int32]lab.Written
}

type writtenList struct {
	Written []lab.Written `json:"written"`
}

func (w *recordWriter) writeAll(ctx context.Context, source iter.Seq2[lab.Record, error]) error {
	const overheadBytes = 64
	for r, err := range source {
		if err != nil {
			return errors.Join(w.flush(ctx), err)
		}
		w.pending, w.pendingBytes = append(w.pending, r), w.pendingBytes+overheadBytes+len(r.Key)+len(r.Value)
		if w.pendingBytes >= callBytes {
			if err := w.flush(ctx); err != nil {
				return err
			}
		}
	}
	return w.flush(ctx)
}

func (w *recordWriter) flush(ctx context.Context) error {
	call := post(topicPath(w.command.Topic, "records"), map[string][]lab.Record{"records": w.pending})
	w.pending, w.pendingBytes = nil, 0
	answer, err := fetch[writtenList](ctx, &w.command.apiFlags, call)
	if err != nil {
		return err
	}
	for _, written := range answer.Written {
		if total, seen := w.totals[written.Partition]; seen {
			written.BaseOffset, written.Count = total.BaseOffset, total.Count+written.Count
		}
		w.totals[written.Partition] = written
	}
	return nil
}

func (w *recordWriter) report() error {
	list := writtenList{[]lab.Written{}}
	for _, index := range slices.Sorted(maps.Keys(w.totals)) {
		list.Written = append(list.Written, w.totals[index])
	}
	if w.command.JSON {
		return json.NewEncoder(os.Stdout).Encode(list)
	}
	p := newPrinter(os.Stdout)
	for _, written := range list.Written {
		p.linef("%s-%d: wrote %s from offset %d.", w.command.Topic, written.Partition,
			english.Plural(written.Count, "record", ""), written.BaseOffset)
	}
	return p.flush()
}
