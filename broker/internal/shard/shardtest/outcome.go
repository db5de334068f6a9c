package shardtest

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/protocol"
)

// Outcome is "ok", or the name of the error code.
func Outcome(code int16) string {
	if code == 0 {
		return "ok"
	}
	return kerr.TypedErrorForCode(code).Message
}

// OutcomeOf is Outcome for an error.
func OutcomeOf(err error) string { return Outcome(protocol.Code(err)) }
