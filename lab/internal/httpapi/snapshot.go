package httpapi

import (
	"io"
	"net/http"

	"github.com/minikafka/minikafka/lab/internal/snapshot"
)

// Archive stands, in the table of verbs, for a body or an answer that is a snapshot and not JSON.
type Archive struct{}

// ArchiveType is the media type of a snapshot.
const ArchiveType = "application/x-tar"

// noticingWriter remembers whether an answer has begun.
type noticingWriter struct {
	io.Writer
	begun bool
}

func (w *noticingWriter) Write(p []byte) (int, error) {
	w.begun = true
	return w.Writer.Write(p)
}

func saveSnapshot(r request) error {
	r.w.Header().Set("Content-Type", ArchiveType)
	body := &noticingWriter{Writer: r.w}
	err := r.Seed.Save(r.ctx, body)
	if err != nil && body.begun {
		panic(http.ErrAbortHandler) // Cuts the connection, so that the client cannot take half an archive for a whole.
	}
	return err
}

type loadQuery struct {
	Confirm bool `query:"confirm"` // Needed unless the broker is ephemeral.
}

func loadSnapshot(r request) (none, error) {
	// A client that is still sending would not hear of a refusal.
	defer io.CopyN(io.Discard, r.http.Body, snapshot.MaxBytes) //nolint:errcheck // It has gone, or has been heard out.
	query, err := readQuery[loadQuery](r)
	if err != nil {
		return none{}, err
	}
	check := func() error { return r.Seed.CheckLoad(r.http.Body) }
	if err := r.confirm("snapshot load", query.Confirm, "replaces every topic and record", check); err != nil {
		return none{}, err
	}
	return none{}, r.Seed.Load(r.ctx, r.http.Body)
}
