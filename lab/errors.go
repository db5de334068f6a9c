package lab

import "github.com/minikafka/minikafka/internal/refusal"

// The kinds of refusal, for errors.Is. A verb that refuses has changed nothing.
var (
	ErrInvalid  = refusal.ErrInvalid
	ErrNotFound = refusal.ErrNotFound
	ErrConflict = refusal.ErrConflict
)

// ErrTimeout is the kind of error with which Wait and Consume give up. The error's message says what was missing.
var ErrTimeout = refusal.ErrTimeout
