package shard

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// refusal is an error code with a message for the client.
type refusal struct {
	code    *kerr.Error
	message string
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.code }

// Refuse returns an error that carries a code and a message.
func Refuse(code *kerr.Error, format string, args ...any) error {
	return refusal{code, fmt.Sprintf(format, args...)}
}

// Code is the error code that answers err. It is 0 for nil.
func Code(err error) int16 {
	if err == nil {
		return 0
	}
	if coded, ok := errors.AsType[*kerr.Error](err); ok {
		return coded.Code
	}
	return kerr.UnknownServerError.Code
}

// Message is the message of a refusal, and otherwise nil: clients have their own words for a bare code.
func Message(err error) *string {
	if r, ok := errors.AsType[refusal](err); ok {
		return &r.message
	}
	return nil
}
