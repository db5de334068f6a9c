package lab

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// adminTimeoutMs is how long the lab's own admin requests wait for a controller.
const adminTimeoutMs = 10_000

// send gives an admin request to one of this process's brokers, at the newest version.
func send[Resp kmsg.Response](ctx context.Context, c *Cluster, req kmsg.Request) (resp Resp, err error) {
	b, err := c.anyBroker()
	if err != nil {
		return resp, err
	}
	req.SetVersion(req.MaxVersion())
	answer, err := b.Send(ctx, b.View().Config.NodeID, req)
	if err != nil {
		return resp, err
	}
	return answer.(Resp), nil
}

// refused turns a Kafka error code into one of the lab's kinds of refusal, and keeps the broker's message.
func refused(code int16, message *string) error {
	err := protocol.ErrorFor(code, message)
	if err == nil {
		return nil
	}
	if message != nil {
		err = fmt.Errorf("%s: %w", errorName(kerr.TypedErrorForCode(code)), err)
	}
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return notFoundf("%v", err)
	case errors.Is(err, kerr.TopicAlreadyExists), errors.Is(err, kerr.TopicDeletionDisabled), kerr.IsRetriable(err):
		return conflictf("%v", err)
	default:
		return invalidf("%v", err)
	}
}
