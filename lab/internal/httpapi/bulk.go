package httpapi

// This file reads and writes records in the binary form of package bulk.

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/bulk"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/internal/refusal"
)

// bulkMemory is kept from one request to the next, since a long read or load is many requests of the same size.
type bulkMemory struct {
	data    []byte
	records []api.Record
}

var bulkMemories = sync.Pool{New: func() any { return &bulkMemory{} }}

func serveBulkPage(r request, reader *reading.Reader, awaited int) error {
	memory := bulkMemories.Get().(*bulkMemory)
	defer bulkMemories.Put(memory)
	page, err := reader.BulkPage(r.ctx, awaited, memory.data)
	if err != nil {
		return err
	}
	memory.data = page.Records
	line, _ := json.Marshal(page.Cursors) // They are strings.
	line = append(line, '\n')
	r.w.Header().Set("Content-Type", bulk.MediaType)
	r.w.Header().Set("Content-Length", strconv.Itoa(len(line)+len(page.Records)))
	_, _ = r.w.Write(line) // The client has gone, and there is nobody to tell.
	_, _ = r.w.Write(page.Records)
	return nil
}

// orBulk lets the handler of a write take the binary form too.
func orBulk(h Handler) Handler {
	serveJSON := h.serve
	h.serve = func(r request) error {
		if r.http.Header.Get("Content-Type") == bulk.MediaType {
			return noInput(produceBulk).serve(r)
		}
		return serveJSON(r)
	}
	return h
}

// produceBulk takes a body of any length, and writes it in pieces of MaxBodyBytes.
func produceBulk(r request) (writtenBody, error) {
	memory := bulkMemories.Get().(*bulkMemory)
	defer bulkMemories.Put(memory)
	body := bulkBody{bulkMemory: memory, input: bufio.NewReader(patientBody{r})}
	body.data = body.data[:0]
	defer io.Copy(io.Discard, body.input) //nolint:errcheck // A client that is still sending would not hear of a refusal.
	options, err := body.options()
	if err != nil {
		return writtenBody{}, err
	}
	totals := api.WrittenTotals{}
	for !body.ended {
		var written []api.Written
		err := body.readPiece()
		if err == nil {
			written, err = r.Client.ProduceWith(r.ctx, r.topic(), options, body.records...)
		}
		if err != nil && len(totals) > 0 { // It is no refusal, as something has changed.
			err = fmt.Errorf("the first %d records were written; of the rest, %s", totals.Count(), err.Error())
		}
		if err != nil {
			return writtenBody{}, err
		}
		totals.Add(written)
	}
	return writtenBody{totals.List()}, nil
}

// patientBody waits for a body as long as more of it keeps coming.
type patientBody struct{ request }

func (b patientBody) Read(p []byte) (int, error) {
	control := http.NewResponseController(b.w)
	_ = control.SetReadDeadline(time.Now().Add(network.HTTPReadTimeout)) // Only a test's recorder has no deadlines.
	n, err := b.http.Body.Read(p)
	if errors.Is(err, io.EOF) {
		_ = control.SetReadDeadline(time.Time{}) // Or it would cancel a write that takes longer.
	}
	return n, err
}

type bulkBody struct {
	*bulkMemory
	input     *bufio.Reader
	usedBytes int // The front of data that records has.
	ended     bool
}

func (b *bulkBody) options() (o api.ProduceOptions, _ error) {
	line, err := b.input.ReadSlice('\n')
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&o)
	}
	if err != nil {
		return o, refusal.Invalidf("the body must begin with a line of JSON that has the options, such as {}: %v", err)
	}
	return o, nil
}

// readPiece replaces the records with the next ones.
func (b *bulkBody) readPiece() error {
	left := copy(b.data, b.data[b.usedBytes:])
	piece := bytes.NewBuffer(b.data[:left])
	_, err := io.CopyN(piece, b.input, int64(MaxBodyBytes-left))
	b.data, b.ended = piece.Bytes(), errors.Is(err, io.EOF)
	if err != nil && !b.ended {
		return refusal.Invalidf("the body broke off: %v", err)
	}
	count, sizeBytes, err := bulk.Whole(b.data)
	switch {
	case err != nil, b.ended && sizeBytes < len(b.data):
		return refusal.Invalidf("record %d: %v", count+1, bulk.ErrMalformed)
	case count == 0 && !b.ended:
		return Errorf(http.StatusRequestEntityTooLarge, "a record is larger than %d bytes", MaxBodyBytes)
	}
	b.records, b.usedBytes = slices.Grow(b.records[:0], count), sizeBytes
	for record, err := range bulk.Records(b.data[:sizeBytes]) {
		if err != nil {
			return refusal.Invalidf("record %d: %v", len(b.records)+1, err)
		}
		b.records = append(b.records, *record)
	}
	return nil
}
