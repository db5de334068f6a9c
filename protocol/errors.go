package protocol

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// refusal is a Kafka error code with a message of our own for the user.
type refusal struct {
	code    *kerr.Error
	message string
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.code }

// Errorf returns an error that carries a Kafka error code. errors.Is matches it with that code.
func Errorf(code *kerr.Error, format string, args ...any) error {
	return &refusal{code, fmt.Sprintf(format, args...)}
}

// ErrorFor is the reverse of Code and Message. It returns nil for the code 0.
func ErrorFor(code int16, message *string) error {
	if code == 0 || message == nil {
		return kerr.ErrorForCode(code)
	}
	return &refusal{kerr.TypedErrorForCode(code), *message}
}

// Code is the Kafka error code that err carries: 0 for nil, REQUEST_TIMED_OUT for an ended context, and
// UNKNOWN_SERVER_ERROR if it carries none.
func Code(err error) int16 {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		return code.Code
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return kerr.RequestTimedOut.Code
	}
	return kerr.UnknownServerError.Code
}

// maxMessageBytes keeps a message that quotes the user's text within what an int16 length can say.
const maxMessageBytes = 4096

// Message is err as a response's nullable error message.
func Message(err error) *string {
	if err == nil {
		return nil
	}
	return new(fmt.Sprintf("%.*s", maxMessageBytes, err.Error()))
}
