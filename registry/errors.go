package registry

import (
	"fmt"
	"net/http"

	"github.com/minikafka/minikafka/internal/refusal"
)

// Code is one of Confluent's error codes. Its first three digits are the HTTP status.
type Code int

// The codes.
const (
	NoSubject             Code = 40401
	NoVersion             Code = 40402
	NoSchema              Code = 40403
	SubjectSoftDeleted    Code = 40404
	SubjectNotSoftDeleted Code = 40405
	VersionSoftDeleted    Code = 40406
	VersionNotSoftDeleted Code = 40407
	NoLevel               Code = 40408
	NoMode                Code = 40409
	Incompatible          Code = 40901
	BadSchema             Code = 42201
	BadVersion            Code = 42202
	BadLevel              Code = 42203
	BadMode               Code = 42204
	NotPermitted          Code = 42205
	StillReferenced       Code = 42206
	BadSubject            Code = 42208
	StoreFailed           Code = 50001
)

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	if c < 1000 {
		return int(c)
	}
	return int(c) / 100
}

// Errorf makes an Error with this code.
func (c Code) Errorf(format string, args ...any) error { return &Error{c, fmt.Errorf(format, args...)} }

// Error is a request that the registry declines. To errors.Is, it is also the lab's refusal of the same kind.
type Error struct {
	Code  Code
	cause error
}

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

// Is implements errors.Is.
func (e *Error) Is(kind error) bool {
	switch status := e.Code.Status(); {
	case status == http.StatusNotFound:
		return kind == refusal.ErrNotFound
	case status == http.StatusConflict, e.Code == NotPermitted, e.Code == StillReferenced:
		return kind == refusal.ErrConflict
	default:
		return kind == refusal.ErrInvalid && status == http.StatusUnprocessableEntity
	}
}
