package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/refusal"
)

// MaxBodyBytes is the largest request body.
const MaxBodyBytes = 16 << 20

// statusError is an error that knows its HTTP status. Any other is a 500, unless it is a refusal.
type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

// Errorf is fmt.Errorf for an error that is the caller's to fix, or otherwise deserves its own status.
func Errorf(status int, format string, args ...any) error {
	return statusError{fmt.Errorf(format, args...), status}
}

// StatusOf is the HTTP status that an error deserves.
func StatusOf(err error) int {
	switch {
	case errors.Is(err, refusal.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, refusal.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, refusal.ErrConflict):
		return http.StatusConflict
	case errors.Is(err, refusal.ErrTimeout):
		return http.StatusRequestTimeout
	}
	known := statusError{status: http.StatusInternalServerError}
	errors.As(err, &known)
	return known.status
}

// WriteError answers with {"error": "..."}.
func WriteError(w http.ResponseWriter, err error) {
	write(w, StatusOf(err), map[string]string{"error": err.Error()})
}

func write[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(body) // The client has gone, and there is nobody to tell.
}

// Reply makes a handler of a function that returns what to send as JSON.
func Reply[Out any](handle func(*http.Request) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if out, err := handle(r); err != nil {
			WriteError(w, err)
		} else {
			write(w, http.StatusOK, out)
		}
	})
}

// readBody reads the request's JSON. No body reads as the zero value.
func readBody[In any](r request) (in In, _ error) {
	control := http.NewResponseController(r.w)
	_ = control.SetReadDeadline(time.Now().Add(network.HTTPReadTimeout)) // Only a test's recorder has no deadlines.
	decoder := json.NewDecoder(http.MaxBytesReader(r.w, r.http.Body, MaxBodyBytes))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&in)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return in, Errorf(http.StatusRequestEntityTooLarge, "the request's body is larger than %d bytes", MaxBodyBytes)
	}
	if errors.Is(err, refusal.ErrInvalid) { // The JSON is sound, and a field has said what is wrong with its value.
		return in, err
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return in, Errorf(http.StatusBadRequest, "the request's body is not the JSON that this route takes: %w", err)
	}
	_ = control.SetReadDeadline(time.Time{}) // Or it would cancel a verb that takes longer.
	return in, nil
}
