// Package schema is what the registry asks of a format. Its folders hold the three formats.
//
//   - A Schema never changes once it is parsed, and is safe for concurrent use.
//   - A schema sees only the imports that it is given. No format reads the network or the disk.
package schema

import (
	"errors"
	"fmt"
)

// The limits, which docs/reference/limits.md lists.
const (
	MaxTextBytes = 1 << 20
	// MaxDepth bounds the nesting of a schema's text, and of a record.
	MaxDepth = 200
	// MaxDecodedBytes bounds a record as JSON, which can be far larger than its bytes.
	MaxDecodedBytes = 16 << 20
	// MaxProblems is how many reasons one comparison gives.
	MaxProblems = 50
)

// QuietNaN has the bits that Java and Python write for a double that is no number. Go's NaN has others.
const QuietNaN = 0x7ff8 << 48

// ErrTooLarge refuses to decode a record.
var ErrTooLarge = errors.New("as JSON it would be larger than 16 MiB")

// Schema is a parsed schema with all that it imports.
type Schema interface {
	// Text is the reprint that the registry stores.
	Text() string
	// Normalized is the reprint without differences of order and spelling.
	Normalized() string
	// Problems says why this schema cannot read what another of the same format wrote. None means that it can.
	Problems(writer Schema, roles Roles) []string
	// Decode turns what follows the schema's id in a record into JSON.
	Decode(payload []byte) ([]byte, error)
	// Encode is the reverse. Its error names the field that does not fit.
	Encode(document []byte) ([]byte, error)
}

// Roles are what a message calls the two schemas of a comparison, such as "the new schema" and "version 2".
type Roles struct{ Reader, Writer string }

// Import is another schema of the same format, under the name by which a text refers to it.
type Import struct {
	Name   string
	Schema Schema
}

// MissingError is a name that a text uses, and that neither it nor an import defines.
type MissingError struct{ Name string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("%q is not defined; if another schema has it, register that one and give it as a reference", e.Name)
}

// FlawError is a fault for which a new schema is refused, but which another registry may have stored. Parse returns the
// schema along with it.
type FlawError struct {
	Cause error
	// Usable says that the schema can still be compared, and can encode records.
	Usable bool
}

func (e *FlawError) Error() string { return e.Cause.Error() }
func (e *FlawError) Unwrap() error { return e.Cause }

// Report collects the problems of one comparison.
type Report struct {
	Roles
	Problems []string
}

// Addf notes a problem at a place. Its code is the one by which Confluent's documentation knows the rule.
func (r *Report) Addf(code, place, format string, args ...any) {
	if len(r.Problems) < MaxProblems {
		r.Problems = append(r.Problems, fmt.Sprintf("%s: %s (%s)", place, fmt.Sprintf(format, args...), code))
	}
}
