package log

import (
	"errors"
	"fmt"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/producer"
)

// What a log may answer, besides the errors of package record. Test for them with errors.Is.
var (
	// ErrOffsetOutOfRange means that the offset is below the log's start or past its end.
	ErrOffsetOutOfRange = errors.New("offset out of range")
	// ErrBatchExceedsSegment means that the batch is larger than segment.bytes.
	ErrBatchExceedsSegment = errors.New("record batch is larger than a segment")
	// ErrOutOfOrderSequence means that an idempotent producer skipped or repeated a sequence number.
	ErrOutOfOrderSequence = producer.ErrSequence
	// ErrProducerEpoch means that a newer epoch of the producer has written since.
	ErrProducerEpoch = producer.ErrEpoch
	// ErrTransactionState means that the batch does not fit the state of its producer's transaction.
	ErrTransactionState = producer.ErrTransactionState
	// ErrUnended means that the producer's last transaction has lost its marker here, and has yet to be aborted.
	ErrUnended = errors.New("an earlier transaction has not ended")
	// ErrCoordinatorFenced means that a newer transaction coordinator has written since.
	ErrCoordinatorFenced = producer.ErrCoordinatorFenced
	// ErrClosed means that the log was deleted, its store has stopped, or it was truncated under a read.
	ErrClosed = errors.New("the log is closed")
	// ErrStorage means that the disk failed or refused.
	ErrStorage = errors.New("storage error")
	// ErrFull is the ErrStorage of a full volume, or of a node at minikafka.disk.max.bytes.
	ErrFull = fmt.Errorf("%w: the disk is full", ErrStorage)
)

// storageError classes a failure of the filesystem.
func storageError(err error) error {
	switch {
	case err == nil || errors.Is(err, ErrStorage) || errors.Is(err, ErrClosed):
		return err
	case disk.IsFull(err):
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	return fmt.Errorf("%w: %w", ErrStorage, err)
}
