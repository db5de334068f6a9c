package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strconv"

	"github.com/dustin/go-humanize/english"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mattn/go-isatty"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/textfile"
)

// asText leaves a terminal alone. It sends no byte order mark, and looking for one would hold back a short line.
func asText(stdin io.Reader) io.Reader {
	if isatty.IsTerminal(os.Stdin.Fd()) {
		return stdin
	}
	return textfile.Reader(stdin)
}

// The sources in this file may use the bytes of a record again for the next.

// lines keeps the bytes of a line that is not text, since a test may want just such a record.
func (c *produceCommand) lines(r api.Record, input io.Reader) iter.Seq2[api.Record, error] {
	return func(yield func(api.Record, error) bool) {
		scanner := bufio.NewScanner(asText(input))
		scanner.Buffer(make([]byte, chunkBytes), maxRecordBytes)
		scanner.Split(textfile.SplitLines())
		line, warned := 1, false
		for ; scanner.Scan() && scanner.Err() == nil; line++ { // After an error, what is left may be half a line.
			if c.Subject != "" && len(bytes.TrimSpace(scanner.Bytes())) == 0 {
				continue
			}
			if !warned && !textfile.Valid(scanner.Bytes()) {
				c.warnf("warning: line %d is not UTF-8, and its bytes are written as they are; "+
					"if the input is text, save it as UTF-8", line)
				warned = true
			}
			var err error
			r.Line = line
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

// documents are values for a schema, which may span lines.
func (c *produceCommand) documents(r api.Record, input io.Reader) iter.Seq2[api.Record, error] {
	return func(yield func(api.Record, error) bool) {
		stream := textfile.JSONStream[jsontext.Value]{MaxBytes: maxRecordBytes}
		for value, err := range stream.Values(asText(input)) {
			r.Line, r.Value = value.Line, api.Bytes(*value.Decoded)
			if !yield(r, err) {
				return
			}
		}
	}
}

func (c *produceCommand) parseLine(number int, line, key []byte) (_, value []byte, _ error) {
	if c.KeySeparator == "" {
		return key, line, nil
	}
	separator := c.KeySeparator
	if separator == `\t` { // A shell makes a tab hard to type.
		separator = "\t"
	}
	key, value, found := bytes.Cut(line, []byte(separator))
	if !found {
		return nil, nil, fmt.Errorf("line %d has no %q after its key", number, separator)
	}
	return key, value, nil
}

func (c *produceCommand) filler(r api.Record) iter.Seq2[api.Record, error] {
	count, size := *cmp.Or(c.Count, new(1)), *cmp.Or(c.Size, new(100))
	return func(yield func(api.Record, error) bool) {
		if count < 0 || size < 0 || size > maxRecordBytes {
			yield(r, fmt.Errorf("--count must be 0 or more, and --size from 0 to %d", maxRecordBytes))
			return
		}
		if !c.Null {
			r.Value = bytes.Repeat([]byte{'.'}, size)
		}
		for i := range count {
			if !c.Null {
				copy(r.Value, "record-"+strconv.Itoa(i)) // It covers the one before, which is no longer.
			}
			if !yield(r, nil) {
				return
			}
		}
	}
}

// jsonLines lets what the flags give replace what a line says.
func (c *produceCommand) jsonLines(flagged api.Record, input io.Reader) iter.Seq2[api.Record, error] {
	return func(yield func(api.Record, error) bool) {
		aborted := 0
		for r, err := range api.ParseRecords(input) {
			if r.Aborted {
				aborted++
				continue
			}
			r.Partition, r.TimestampMs = cmp.Or(flagged.Partition, r.Partition), cmp.Or(flagged.TimestampMs, r.TimestampMs)
			r.Headers = append(r.Headers, flagged.Headers...)
			if flagged.Key != nil {
				r.Key, r.KeySchemaID, r.KeyMessage = flagged.Key, 0, ""
			}
			r.KeyMessage = cmp.Or(flagged.KeyMessage, r.KeyMessage)
			r.ValueMessage = cmp.Or(flagged.ValueMessage, r.ValueMessage)
			if !yield(r, err) {
				return
			}
		}
		if aborted > 0 {
			c.warnf("left out %s marked as aborted", english.Plural(aborted, "record", ""))
		}
	}
}
