package isr

import (
	"fmt"
	"testing"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/testkit/stories"
	"github.com/minikafka/minikafka/protocol/record"
)

const maxLag = 30 * time.Second

// story plays a leader, broker 1, with its followers 2 and 3.
type story struct {
	*Tracker
	committed          metadata.Partition
	topicMinISR        int
	highWatermark, end record.Offset
	now                time.Time
}

func TestStories(t *testing.T) {
	stories.Run(t, func(*testing.T) func(stories.Command) []string { return (&story{now: time.Now()}).tell })
}

func (s *story) tell(c stories.Command) (printed []string) {
	var open *Proposal
	if s.Tracker != nil {
		open = s.Open
	}
	switch c.Verb {
	case "lead":
		s.end, s.highWatermark = record.Offset(c.Int("end", 0)), record.Offset(c.Int("high-watermark", 0))
		s.Tracker, s.topicMinISR = NewTracker(s.end), int(c.Int("min", 1))
		s.committed = metadata.Partition{Leader: 1, Replicas: []int32{1, 2, 3}}
		fallthrough
	case "controller-commits":
		s.committed.ISR, s.committed.Epoch = c.IDs("isr"), s.committed.Epoch+1
		s.Update(s.committed, s.topicMinISR, s.now)
	case "append":
		s.Appending(s.end, s.now)
		s.end = record.Offset(c.Int("to", 0))
	case "fetch":
		fetch := Fetch{
			Replica: c.Int("by", 0), Offset: record.Offset(c.Int("at", 0)),
			BrokerEpoch: int64(c.Int("run", 1)), Live: len(c.Words) == 0,
		}
		if !s.Fetched(fetch, s.highWatermark, s.end, s.now) {
			return []string{"refused"}
		}
	case "wait":
		s.now = s.now.Add(time.Duration(c.Int("seconds", 0)) * time.Second)
		s.CheckLag(s.end, maxLag, s.now)
	}
	if s.Open != nil && s.Open != open {
		printed = append(printed, fmt.Sprintf("propose isr=%v: %s", s.Open.ISR, s.Open.Reason))
	}
	s.highWatermark = max(s.highWatermark, s.Committed(s.end))
	return append(printed, fmt.Sprintf("isr=%v high-watermark=%d", s.committed.ISR, s.highWatermark))
}
