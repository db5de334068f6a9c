package page

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

// documentOf gives what was decoded as a document, and not as a string that holds one.
func documentOf(data api.Bytes, schemaID int32) json.Marshaler {
	if schemaID != 0 && json.Valid(data) { // A string may be typed without its quotes.
		return json.RawMessage(data)
	}
	return data
}

func oneLine[T any](value T) string {
	line, _ := json.Marshal(value) // Bytes always marshal, and a decoder gives valid JSON.
	return escapeHidden(line)
}

func escapeHidden(line []byte) string {
	return replaceHidden(string(line), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

// appendLine adds a record as consume --json prints it.
func appendLine(out []byte, w *api.LineWriter, r api.Record) []byte {
	if !looksFramed(r.Value) {
		r.ValueError = ""
	}
	start := len(out)
	out = w.Append(out, &r)
	mayHide := func(c byte) bool { return c >= unicode.MaxASCII } // JSON has escaped those below a space.
	if slices.ContainsFunc(out[start:], mayHide) {
		out = append(out[:start], escapeHidden(out[start:])...)
	}
	return out
}

// lineToSend has only what a write can choose.
func lineToSend(r *api.Record) string {
	r = new(*r)
	if r.Key == nil { // Beside an id, null would be a document.
		r.KeySchemaID = 0
	}
	if r.Value == nil {
		r.ValueSchemaID = 0
	}
	return oneLine(struct {
		Key           json.Marshaler `json:"key"`
		Value         json.Marshaler `json:"value"`
		Headers       []api.Header   `json:"headers,omitempty"`
		TimestampMs   *int64         `json:"timestampMs,omitempty"`
		Partition     *int32         `json:"partition,omitempty"`
		KeySchemaID   int32          `json:"keySchemaId,omitempty"`
		ValueSchemaID int32          `json:"valueSchemaId,omitempty"`
		KeyMessage    string         `json:"keyMessage,omitempty"`
		ValueMessage  string         `json:"valueMessage,omitempty"`
	}{
		documentOf(r.Key, r.KeySchemaID), documentOf(r.Value, r.ValueSchemaID), r.Headers, r.TimestampMs, r.Partition,
		r.KeySchemaID, r.ValueSchemaID, r.KeyMessage, r.ValueMessage,
	})
}

// serveDownload sends every record that a search matches, as it reads them.
func (s *site) serveDownload(w http.ResponseWriter, r *http.Request) {
	topic := r.PathValue("topic")
	f := &fields{Values: r.URL.Query()}
	selection := s.selectionOf(f)
	fromMs := f.timeMs("time")
	selection.ByTime = true
	reader, err := reading.NewReader(s.Client.Source(), topic, selection, "")
	const bufferBytes = 64 << 10
	out := bufio.NewWriterSize(w, bufferBytes)
	var lines api.LineWriter
	begun := false
	begin := func() {
		w.Header().Set("Content-Type", "application/x-ndjson")
		w.Header().Set("Content-Disposition", `attachment; filename="`+topic+`.jsonl"`) // It exists, so its name is plain.
		begun = true
	}
	err = cmp.Or(f.err, err, s.checkOnline(r.Context(), topic, selection.Partition))
	if err == nil {
		err = reader.Read(r.Context(), 0, func(record *api.Record) (taken, more bool) {
			if fromMs != nil && *record.TimestampMs < *fromMs {
				return true, true
			}
			if !begun {
				begin()
			}
			_, gone := out.Write(append(appendLine(out.AvailableBuffer(), &lines, *record), '\n'))
			return true, gone == nil
		})
	}
	switch {
	case err == nil:
		begin()
		_ = out.Flush() // The browser has gone, and there is nobody to tell.
	case begun:
		_ = out.Flush()
		s.Logger.Warn(fmt.Sprintf("the download broke off: %v", err), "topic", topic) // The page shows the log.
		// The browser then calls the download failed, and keeps no half of it.
		panic(http.ErrAbortHandler)
	default:
		Refuse(w, r, err)
	}
}

// checkOnline refuses a download before it begins, since a browser shows no reason for one that breaks off.
func (s *site) checkOnline(ctx context.Context, topic string, only *int32) error {
	for _, p := range inspect.PartitionsOf(s.frame(ctx).Status, topic) {
		if strings.HasPrefix(p.Problem, offline) && (only == nil || *only == p.Partition) {
			return refusal.Conflictf("the download would lack %s-%d, which is %s", topic, p.Partition, p.Problem)
		}
	}
	return nil
}
