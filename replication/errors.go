package replication

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// codes gives each of the log's refusals its Kafka error code.
var codes = []struct {
	cause error
	code  *kerr.Error
}{
	{record.ErrCorrupt, kerr.CorruptMessage},
	{record.ErrInvalidTimestamp, kerr.InvalidTimestamp},
	{record.ErrInvalid, kerr.InvalidRecord},
	{record.ErrTooLarge, kerr.MessageTooLarge},
	{log.ErrBatchExceedsSegment, kerr.RecordListTooLarge},
	{log.ErrOffsetOutOfRange, kerr.OffsetOutOfRange},
	{log.ErrOutOfOrderSequence, kerr.OutOfOrderSequenceNumber},
	{log.ErrProducerEpoch, kerr.InvalidProducerEpoch},
	{log.ErrTransactionState, kerr.InvalidTxnState},
	{log.ErrUnended, kerr.NotEnoughReplicas}, // Every producer retries this one.
	{log.ErrCoordinatorFenced, kerr.TransactionCoordinatorFenced},
	{log.ErrClosed, kerr.NotLeaderForPartition},
}

// coded reads as its cause, and matches both the cause and the code.
type coded struct {
	error
	code *kerr.Error
}

func (c coded) Unwrap() []error { return []error{c.code, c.error} }

// WithCode adds the Kafka error code to an error from a partition's log. What has no other is a storage error.
func WithCode(err error) error {
	if err == nil {
		return nil
	}
	for _, c := range codes {
		if errors.Is(err, c.cause) {
			return coded{err, c.code}
		}
	}
	return coded{err, kerr.KafkaStorageError}
}
