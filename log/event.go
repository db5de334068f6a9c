package log

import (
	"errors"
	"fmt"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/protocol/record"
)

// Action is what the background work did with some segments.
type Action string

// The actions.
const (
	Rolled    Action = "rolled"
	Deleted   Action = "deleted"   // Taken out of the log, and renamed to .deleted.
	Unlinked  Action = "unlinked"  // Removed from the disk.
	Compacted Action = "compacted" // Rewritten without superseded records.
	Kept      Action = "kept"      // Spared by a timestamp in the future, or by a hold.
)

// Event is one action, with its reason.
type Event struct {
	Action     Action
	Topic      string
	Partition  int32
	BaseOffset record.Offset
	NextOffset record.Offset
	Segments   int   // How many there were.
	SizeBytes  int64 // For Compacted, what was saved.
	Reason     string
}

func (e Event) offsets() string {
	return fmt.Sprintf("%d-%d", e.BaseOffset, max(e.BaseOffset, e.NextOffset-1))
}

func (s *segment) event(action Action, reason string) Event {
	return Event{
		Action: action, BaseOffset: s.base, NextOffset: s.next, Segments: 1, SizeBytes: s.sizeBytes, Reason: reason,
	}
}

func (l *Log) named(e Event) Event {
	e.Topic, e.Partition = l.id.Topic, l.id.Partition // These two never change.
	return e
}

// report names the log in an event, and writes the event's line in the broker's own log.
func (l *Log) report(e Event) Event {
	e = l.named(e)
	attributes := []any{"partition", l.name(), "offsets", e.offsets(), "bytes", e.SizeBytes, "reason", e.Reason}
	switch e.Action {
	case Compacted:
		l.store.cleanerLogger.Info("compacted", attributes...)
	case Unlinked, Kept:
		l.store.logger.Debug(string(e.Action)+" segment", attributes...)
	case Rolled, Deleted:
		l.store.logger.Info(string(e.Action)+" segment", attributes...)
	}
	return e
}

// warn logs the failure of work that will be tried again.
func (l *Log) warn(message string, err error) {
	if err != nil && !errors.Is(err, ErrClosed) {
		l.logger().Warn(message, "error", err)
	}
}

// cite gives a setting as the user spelt it, and where.
func cite(s config.Setting) string { return s.String() + " (from " + s.From() + ")" }
