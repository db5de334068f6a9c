package page

import (
	"context"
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
	maxRest    = 3 * time.Second
	minRest    = 500 * time.Millisecond
	restFactor = 10
	// pulseInterval is how often a stream says that the broker lives. The script gives up after three.
	pulseInterval = time.Second
	// writeTimeout drops a browser that has stopped reading.
	writeTimeout = 10 * time.Second
)

// stream looks at the cluster again and again. Nothing in a broker knows of it, so nothing there can wait for it.
// Each message says that the broker lives. One with a Title is a rendering, and {"Same": true} confirms the last.
func (s *site) stream(w http.ResponseWriter, r *http.Request, render func() (rendering, error)) {
	defer s.streams.Add(-1)
	if s.streams.Add(1) > MaxStreams {
		httpapi.WriteError(w, httpapi.Errorf(http.StatusTooManyRequests, "%d pages are live already; close one", MaxStreams))
		return
	}
	w.Header().Set("Content-Type", eventStream)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	renderings := make(chan rendering)
	pulse := time.NewTicker(pulseInterval)
	defer pulse.Stop()
	go renderUntilDone(ctx, render, renderings)
	for sent := (rendering{}); ; {
		var err error
		select {
		case <-pulse.C:
			err = send(w, struct{}{})
		case latest, more := <-renderings:
			switch {
			case !more:
				return
			case latest == sent:
				err = send(w, struct{ Same bool }{true})
			default:
				sent = latest
				err = send(w, latest)
			}
		}
		if err != nil {
			cancel() // The loop goes on until the rendering has stopped.
		}
	}
}

// renderUntilDone closes the channel once ctx has ended.
func renderUntilDone(ctx context.Context, render func() (rendering, error), out chan<- rendering) {
	defer close(out)
	for {
		began := time.Now()
		latest, err := render()
		rest := min(max(restFactor*time.Since(began), minRest), maxRest)
		if err != nil || ctx.Err() != nil {
			return
		}
		out <- latest
		if !latest.Unfinished && !clock.Sleep(ctx, rest) {
			return
		}
	}
}

// send writes JSON, in which a record's line breaks cannot end the event.
func send[T any](w http.ResponseWriter, message T) error {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // Only a test's recorder has no deadlines.
	fmt.Fprint(w, "data: ")
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(message); err != nil {
		return err
	}
	fmt.Fprint(w, "\n")
	return control.Flush()
}
