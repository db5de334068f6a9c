package broker

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	openingEpoch = 0
	closingEpoch = -1

	// A session may be evicted once it has been unused for this long.
	sessionIdleTime = 2 * time.Minute
	// maxSessionPartitions bounds the partitions of all sessions together. Past it, new ones are declined.
	maxSessionPartitions = 250_000
)

// fetchSessions lets a reader name its partitions once, and from then on only those that moved (KIP-227).
type fetchSessions struct {
	mu         sync.Mutex
	released   sync.Cond
	byID       map[int32]*fetchSession
	partitions int
}

func newFetchSessions() *fetchSessions {
	c := &fetchSessions{byID: map[int32]*fetchSession{}}
	c.released.L = &c.mu
	return c
}

// open returns the request's session, for the caller alone until release. A request that wants none, or is declined
// one, gets a session with the id 0 that lasts only that long. follower is a broker's id, or negative for a consumer.
func (c *fetchSessions) open(req *kmsg.FetchRequest, follower int32, maxSessions int) (*fetchSession, error) {
	full := req.Version < 7 || req.SessionEpoch == openingEpoch || req.SessionEpoch == closingEpoch
	var s *fetchSession
	var err error
	if full {
		s = &fetchSession{follower: follower, byTopicID: req.Version >= 13, wake: make(chan struct{}, 1)}
		if req.Version >= 7 && (req.SessionID != 0 || req.SessionEpoch == openingEpoch) {
			c.replace(req, s, maxSessions)
		}
	} else if s, err = c.resume(req); err != nil {
		return nil, err
	}
	s.incremental = !full
	s.update(req)
	return s, nil
}

// replace ends the session that a full request names, and admits the new one if that is wanted and there is room.
func (c *fetchSessions) replace(req *kmsg.FetchRequest, s *fetchSession, maxSessions int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.byID[req.SessionID]; old != nil {
		c.evict(old)
	}
	if req.SessionEpoch != openingEpoch {
		return
	}
	for _, old := range c.byID {
		// A follower has one session. It cannot name the last one if it hung up before the first reply.
		if s.follower >= 0 && old.follower == s.follower || !old.busy && time.Since(old.usedAt) > sessionIdleTime {
			c.evict(old)
		}
	}
	if len(c.byID) >= maxSessions && s.follower < 0 || c.partitions >= maxSessionPartitions {
		return
	}
	for s.id == 0 || c.byID[s.id] != nil {
		s.id = rand.Int32()
	}
	s.busy, s.nextEpoch, s.slots = true, 1, map[partitionKey]*fetchSlot{}
	c.byID[s.id] = s
}

func (c *fetchSessions) resume(req *kmsg.FetchRequest) (*fetchSession, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.byID[req.SessionID]
	// A reader that changes connections can be back before the request that it has just had answered lets go.
	for ; s != nil && s.busy && req.SessionEpoch == s.nextEpoch; s = c.byID[req.SessionID] {
		c.released.Wait()
	}
	switch {
	case s == nil:
		return nil, kerr.FetchSessionIDNotFound
	case req.SessionEpoch != s.nextEpoch:
		return nil, kerr.InvalidFetchSessionEpoch
	case s.byTopicID != (req.Version >= 13):
		return nil, kerr.FetchSessionTopicIDError
	}
	s.busy, s.nextEpoch = true, s.nextEpoch%math.MaxInt32+1
	return s, nil
}

func (c *fetchSessions) release(s *fetchSession) {
	s.finishRound()
	if s.id == 0 {
		s.close()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.released.Broadcast()
	s.busy, s.usedAt = false, time.Now()
	if s.superseded() {
		s.close()
		return
	}
	c.partitions += len(s.slots) - s.counted
	s.counted = len(s.slots)
	if s.counted == 0 || c.partitions > maxSessionPartitions {
		c.evict(s)
	}
}

// evict leaves a busy session for its request to close, and wakes that request.
func (c *fetchSessions) evict(s *fetchSession) {
	delete(c.byID, s.id)
	c.partitions -= s.counted
	s.evicted.Store(true)
	if s.busy {
		s.wakeUp()
	} else {
		s.close()
	}
}
