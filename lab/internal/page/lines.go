package page

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/minikafka/minikafka/api"
)

// documentOf gives what was decoded as a document, and not as a string that holds one.
func documentOf(data api.Bytes, schemaID int32) json.Marshaler {
	if schemaID != 0 {
		return json.RawMessage(data)
	}
	return data
}

func oneLine[T any](value T) string {
	line, _ := json.Marshal(value) // Bytes always marshal, and a decoder gives valid JSON.
	return replaceHidden(string(line), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

// lineOf is a record as consume --json prints it.
func lineOf(r *api.Record) string {
	plain := *r
	if !looksFramed(r.Value) {
		plain.ValueError = ""
	}
	return oneLine(struct {
		Key   json.Marshaler `json:"key"`
		Value json.Marshaler `json:"value"`
		api.Record
	}{documentOf(r.Key, r.KeySchemaID), documentOf(r.Value, r.ValueSchemaID), plain})
}

// lineToSend has only what a write can choose.
func lineToSend(r *api.Record) string {
	return oneLine(struct {
		Key         api.Bytes    `json:"key"`
		Value       api.Bytes    `json:"value"`
		Headers     []api.Header `json:"headers,omitempty"`
		TimestampMs *int64       `json:"timestampMs,omitempty"`
		Partition   *int32       `json:"partition,omitempty"`
	}{r.Key, r.Value, r.Headers, r.TimestampMs, r.Partition})
}

// serveDownload sends every record that a search matches, as it reads them.
func (s *site) serveDownload(w http.ResponseWriter, r *http.Request) {
	topic := r.PathValue("topic")
	f := &fields{Values: r.URL.Query()}
	selection := s.selectionOf(f)
	fromMs := f.timeMs("time")
	selection.ByTime = true
	reader, err := s.Client.NewReader(topic, selection, "")
	begun := false
	begin := func() {
		w.Header().Set("Content-Type", "application/x-ndjson")
		w.Header().Set("Content-Disposition", `attachment; filename="`+topic+`.jsonl"`) // It exists, so its name is plain.
		begun = true
	}
	if f.err != nil {
		err = f.err
	} else if err == nil {
		err = reader.Read(r.Context(), 0, func(record api.Record) (taken, more bool) {
			if fromMs != nil && *record.TimestampMs < *fromMs {
				return true, true
			}
			if !begun {
				begin()
			}
			_, gone := fmt.Fprintln(w, lineOf(&record))
			return true, gone == nil
		})
	}
	switch {
	case err == nil:
		begin()
	case begun:
		panic(http.ErrAbortHandler) // The browser then calls the download failed, and keeps no half of it.
	default:
		Refuse(w, r, err)
	}
}
