// Package refusal makes the errors with which a verb declines to act. Each is of one of four kinds, and promises that
// nothing was changed. Its message names the cause and the remedy.
package refusal

import (
	"errors"
	"fmt"
)

// The kinds, for errors.Is.
var (
	ErrInvalid  = errors.New("invalid argument")
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("not possible in the cluster's present state")
	ErrTimeout  = errors.New("it did not happen in time")
)

type refusalError struct {
	kind    error
	message string
}

func (r refusalError) Error() string { return r.message }
func (r refusalError) Unwrap() error { return r.kind }

// Invalidf refuses an argument that could never be right.
func Invalidf(format string, args ...any) error {
	return refusalError{ErrInvalid, fmt.Sprintf(format, args...)}
}

// NotFoundf refuses a name that nothing has.
func NotFoundf(format string, args ...any) error {
	return refusalError{ErrNotFound, fmt.Sprintf(format, args...)}
}

// Conflictf refuses what would be possible in another state of the cluster.
func Conflictf(format string, args ...any) error {
	return refusalError{ErrConflict, fmt.Sprintf(format, args...)}
}

// Timeoutf ends a wait for something that has not happened.
func Timeoutf(format string, args ...any) error {
	return refusalError{ErrTimeout, fmt.Sprintf(format, args...)}
}
