package page

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

const (
	eventStream = "text/event-stream"

	// MaxStreams is how many pages may be live at once. A hidden tab gives up its place.
	MaxStreams = 32
	// A stream rests between renderings for restFactor times as long as the last one took, within these bounds.
	maxRest    = 5 * time.Second
	minRest    = 500 * time.Millisecond
	restFactor = 10
	// writeTimeout drops a browser that has stopped reading.
	writeTimeout = 10 * time.Second
)

// stream looks at the cluster again and again. Nothing in a broker knows of it, so nothing there can wait for it.
func (s *site) stream(w http.ResponseWriter, r *http.Request, render func() (rendering, error)) {
	defer s.streams.Add(-1)
	if s.streams.Add(1) > MaxStreams {
		httpapi.WriteError(w, httpapi.Errorf(http.StatusTooManyRequests, "%d pages are live already; close one", MaxStreams))
		return
	}
	w.Header().Set("Content-Type", eventStream)
	for sent := (rendering{}); ; {
		began := time.Now()
		latest, err := render()
		rest := min(max(restFactor*time.Since(began), minRest), maxRest)
		if err != nil || r.Context().Err() != nil || latest != sent && send(w, latest) != nil {
			return
		}
		sent = latest
		if !clock.Sleep(r.Context(), rest) {
			return
		}
	}
}

// send writes JSON, in which a record's line breaks cannot end the event.
func send(w http.ResponseWriter, r rendering) error {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // Only a test's recorder has no deadlines.
	fmt.Fprint(w, "retry: 1000\ndata: ")
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r); err != nil {
		return err
	}
	fmt.Fprint(w, "\n")
	return control.Flush()
}
