package network

import (
	"errors"
	"io"
)

// ExplainEOF puts "EOF" in words, given what had yet to happen, such as "it answered". errors.Is still finds the
// original. Any other error, and nil, is returned as it is.
func ExplainEOF(err error, before string) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return closedError{err, before}
	}
	return err
}

type closedError struct {
	cause  error
	before string
}

func (e closedError) Error() string { return "the other end closed the connection before " + e.before }
func (e closedError) Unwrap() error { return e.cause }
