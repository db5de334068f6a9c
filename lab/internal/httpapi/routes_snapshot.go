package httpapi

import (
	"context"
	"io"
	"net/http"

	"github.com/minikafka/minikafka/lab/internal/snapshot"
)

// archiveType is the media type of a snapshot.
const archiveType = "application/x-tar"

// Snapshots saves the whole cluster, and returns it to what was saved.
type Snapshots interface {
	Save(ctx context.Context, to io.Writer) error
	Load(ctx context.Context, from io.Reader) error
}

func (a *API) snapshotRoutes() []Route {
	return []Route{{"GET /v1/snapshot", http.HandlerFunc(a.serveSave)}, {"PUT /v1/snapshot", Reply(a.serveLoad)}}
}

// noticingWriter remembers whether an answer has begun.
type noticingWriter struct {
	io.Writer
	begun bool
}

func (w *noticingWriter) Write(p []byte) (int, error) {
	w.begun = true
	return w.Writer.Write(p)
}

func (a *API) serveSave(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", archiveType)
	body := &noticingWriter{Writer: w}
	if err := a.Snapshots.Save(r.Context(), body); err != nil && body.begun {
		panic(http.ErrAbortHandler) // Cuts the connection, so that the client cannot take half an archive for a whole.
	} else if err != nil {
		WriteError(w, err)
	}
}

func (a *API) serveLoad(r *http.Request) (none, error) {
	// A client that is still sending would not hear of a refusal.
	defer io.CopyN(io.Discard, r.Body, snapshot.MaxBytes) //nolint:errcheck // It has gone, or has been heard out.
	confirmed := false
	if err := (parameters{"confirm": intoFlag(&confirmed)}).read(r.URL.Query()); err != nil {
		return none{}, err
	}
	if err := a.confirm("snapshot load", confirmed, "replaces every topic and record"); err != nil {
		return none{}, err
	}
	return none{}, a.Snapshots.Load(r.Context(), r.Body)
}
