package refusal

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/protocol"
)

// FromKafka turns a Kafka error code into one of the lab's kinds of refusal, and keeps the broker's message.
func FromKafka(code int16, message *string) error {
	err := protocol.ErrorFor(code, message)
	if err == nil {
		return nil
	}
	if message != nil {
		err = fmt.Errorf("%s: %w", ErrorName(kerr.TypedErrorForCode(code)), err)
	}
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return NotFoundf("%v", err)
	case errors.Is(err, kerr.TopicAlreadyExists), errors.Is(err, kerr.TopicDeletionDisabled), kerr.IsRetriable(err):
		return Conflictf("%v", err)
	default:
		return Invalidf("%v", err)
	}
}

// ErrorName is Kafka's name for an error.
func ErrorName(e *kerr.Error) string { return activity.ErrorName(e.Code) }
