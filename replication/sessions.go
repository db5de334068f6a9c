package replication

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
)

// session is what a voter has heard from the newest run of one broker. It is kept outside the Raft log.
type session struct {
	epoch    int64
	index    uint64 // Of the broker's image.
	heardAt  time.Time
	conn     context.Context // Ends when the connection that carries its heartbeats closes.
	unwatch  func() bool
	attached bool // It shares this voter's process, and lives as long as conn without sending heartbeats.
	gone     bool // Its port refuses connections.
}

// sessions is a voter's knowledge of which brokers are alive.
type sessions struct {
	wake signal

	mu      sync.Mutex
	byID    map[int32]*session
	greeted map[int32]bool  // The brokers of which any run has called, registered or not.
	suspect map[int32]int64 // Epochs of the brokers whose connections have closed.
	since   time.Time       // From when this voter has been listening without a break.
}

func newSessions() *sessions {
	return &sessions{
		wake: newSignal(), byID: map[int32]*session{}, greeted: map[int32]bool{}, suspect: map[int32]int64{},
		since: time.Now(),
	}
}

func (s *sessions) greet(id int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.greeted[id] = true
}

func (s *sessions) isUnheardOf(b *metadata.Broker) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.greeted[b.ID]
}

// registered counts a registration as a first heartbeat.
func (s *sessions) registered(id int32, epoch int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.open(id, epoch); b != nil {
		b.heardAt = time.Now()
	}
}

// open returns the session of a broker's run, or nil if a newer run has replaced that one.
func (s *sessions) open(id int32, epoch int64) *session {
	b := s.byID[id]
	if b == nil || b.epoch < epoch {
		b = &session{epoch: epoch}
		s.byID[id] = b
	}
	if b.epoch != epoch {
		return nil
	}
	return b
}

func (s *sessions) heard(conn context.Context, req *request, attached bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.open(req.Node, req.BrokerEpoch)
	if b == nil {
		return
	}
	b.index, b.heardAt, b.attached, b.gone = req.Index, time.Now(), attached, false
	if b.conn == conn {
		return
	}
	if b.unwatch != nil {
		b.unwatch()
	}
	b.conn, b.unwatch = conn, context.AfterFunc(conn, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.suspect[req.Node], b.attached = b.epoch, false
		s.wake.raise()
	})
}

func (s *sessions) suspectIfUnconnected(b *metadata.Broker) {
	if known := s.get(b); known.conn != nil && known.conn.Err() == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.suspect[b.ID] = max(s.suspect[b.ID], b.Epoch)
	s.wake.raise()
}

func (s *sessions) takeSuspects() map[int32]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.suspect) == 0 {
		return nil
	}
	suspect := s.suspect
	s.suspect = map[int32]int64{}
	return suspect
}

func (s *sessions) markGone(id int32, epoch int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.open(id, epoch); b != nil {
		b.gone = true
	}
	s.wake.raise()
}

// resume is for a voter that was itself paused: the silence was its own, so every broker gets a new session.
func (s *sessions) resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.since = time.Now()
}

func (s *sessions) get(b *metadata.Broker) session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.byID[b.ID]; known != nil && known.epoch == b.Epoch {
		return *known
	}
	return session{}
}

// fenceChange reports whether a live broker should be fenced, and why, or a fenced one unfenced.
func (s *sessions) fenceChange(b *metadata.Broker, timeout time.Duration, now time.Time) (flip bool, why string) {
	known := s.get(b)
	s.mu.Lock()
	listened := now.Sub(s.since)
	s.mu.Unlock()
	silent := !known.attached && now.Sub(known.heardAt) > timeout
	switch {
	case b.Fenced:
		return !b.Stopped && !silent && !known.gone, ""
	case known.gone:
		return true, "refuses connections"
	case silent && listened > timeout:
		return true, fmt.Sprintf("sent no heartbeat for broker.session.timeout.ms=%d", timeout.Milliseconds())
	}
	return false, ""
}
