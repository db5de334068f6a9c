package broker

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/replication"
)

type partitionKey struct {
	topic   string
	topicID metadata.UUID
	index   int32
}

// fetchSession is the partitions of one reader. Each tells it when it changes, so a request costs what has changed
// rather than what is being read.
type fetchSession struct {
	id        int32
	follower  int32 // Negative for a consumer.
	byTopicID bool
	evicted   atomic.Bool

	// The cache's lock guards these.
	busy      bool
	nextEpoch int32
	usedAt    time.Time
	counted   int

	// The request in hand owns these.
	incremental bool
	slots       map[partitionKey]*fetchSlot // Nil if the id is 0: then round has them all.
	round       []*fetchSlot                // The partitions that may have something to report.
	watching    bool

	mu      sync.Mutex
	changed []*fetchSlot
	wake    chan struct{}
}

// fetchSlot is one partition within a session.
type fetchSlot struct {
	session   *fetchSession
	key       partitionKey
	asked     kmsg.FetchRequestTopicPartition
	partition *replication.Partition
	told      log.Offsets // What the reader last heard.
	inRound   bool
	forgotten bool
	changed   bool // The session's lock guards it.

	found     replication.Fetched
	err       error
	preferred *int32 // The replica that the consumer is sent to, if any.
}

func (s *fetchSession) update(req *kmsg.FetchRequest) {
	s.watching = s.id != 0
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			key := partitionKey{t.Topic, t.TopicID, p.Partition}
			slot := s.slots[key]
			if slot == nil {
				slot = &fetchSlot{session: s, key: key, told: log.Offsets{Start: -1, HighWatermark: -1}}
				if s.slots != nil {
					s.slots[key] = slot
				}
			}
			slot.asked = p
			s.include(slot)
		}
	}
	for _, t := range req.ForgottenTopics {
		for _, index := range t.Partitions {
			if slot := s.slots[partitionKey{t.Topic, t.TopicID, index}]; slot != nil && s.incremental {
				slot.bind(nil)
				slot.forgotten = true
				delete(s.slots, slot.key)
			}
		}
	}
	s.round = slices.DeleteFunc(s.round, func(slot *fetchSlot) bool { return slot.forgotten })
}

func (s *fetchSession) include(slot *fetchSlot) {
	if !slot.inRound && !slot.forgotten {
		slot.inRound, s.round = true, append(s.round, slot)
	}
}

// gather adds the partitions that have changed to the round, and returns it.
func (s *fetchSession) gather() []*fetchSlot {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, slot := range s.changed {
		slot.changed = false
		s.include(slot)
	}
	s.changed = s.changed[:0]
	select {
	case <-s.wake:
	default:
	}
	return s.round
}

// finishRound keeps the partitions that the next request must look at even if nothing happens to them. Those that
// max_bytes left out go first, so that none starves.
func (s *fetchSession) finishRound() {
	starved := 0
	for i, slot := range s.round {
		slot.inRound = s.id == 0 || slot.err != nil || slot.preferred != nil ||
			slot.found.SizeBytes > 0 || slot.found.More || slot.found.Diverged
		if slot.found.More && slot.found.SizeBytes == 0 {
			s.round[i], s.round[starved] = s.round[starved], slot
			starved++
		}
		slot.found.Release()
		slot.found = replication.Fetched{}
	}
	s.round = slices.DeleteFunc(s.round, func(slot *fetchSlot) bool { return !slot.inRound })
}

func (s *fetchSession) empty() bool      { return len(s.slots) == 0 && len(s.round) == 0 }
func (s *fetchSession) superseded() bool { return s.evicted.Load() }

// watchAll reports false if the session watches its partitions already. A request without a session puts that off
// until it has to wait.
func (s *fetchSession) watchAll() bool {
	if s.watching {
		return false
	}
	s.watching = true
	for _, slot := range s.round {
		slot.partition.Watch(slot) // Had any of them no partition, its error would have ended the wait.
	}
	return true
}

func (s *fetchSession) wakeUp() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *fetchSession) close() {
	for _, slot := range s.round {
		slot.bind(nil)
	}
	for _, slot := range s.slots {
		slot.bind(nil)
	}
}

// bind points a slot at its partition, which is another after a topic is made again or moves back to this broker.
func (s *fetchSlot) bind(p *replication.Partition) {
	if p == s.partition {
		return
	}
	if s.session.watching && s.partition != nil {
		s.partition.Unwatch(s)
	}
	s.partition = p
	if s.session.watching && p != nil {
		p.Watch(s)
	}
}

// PartitionChanged implements replication.Watcher.
func (s *fetchSlot) PartitionChanged(forFollowers bool) {
	session := s.session
	if forFollowers && session.follower < 0 {
		return
	}
	session.mu.Lock()
	defer session.mu.Unlock()
	if !s.changed {
		s.changed, session.changed = true, append(session.changed, s)
		session.wakeUp()
	}
}
