// Package activity remembers what clients do: who is connected, what each reads and writes, what it was refused, and a
// trace of requests. The brokers of one process share a Recorder, and tell it of each request at their door.
//
//   - It holds no record contents and no secrets, and everything in it has a bound.
//   - A reader takes copies, so a slow one never holds up a client.
//   - While nobody traces, a Produce or a Fetch that succeeds allocates nothing here.
package activity

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
)

const (
	maxGoneClients     = 1000 // Those without an open connection.
	maxClosedPerClient = 8
	maxAutoCreated     = 10_000
	maxNameBytes       = 256
	maxMessageBytes    = 512
)

// Recorder is the memory of one process. The zero value is ready for use.
type Recorder struct {
	trace
	trackedReads atomic.Int64 // Over all open connections.

	mu          sync.Mutex // Taken before the lock of a Conn.
	clients     map[Who]*client
	gone        []Who // The clients without an open connection, in the order in which they went.
	errors      map[ErrorKind]int64
	logged      map[loggedKey]time.Time
	autoCreated []AutoCreated
}

// Who tells clients apart, as far as a broker can. Several programs on one host may share a client id.
type Who struct{ ClientID, Host string }

type client struct {
	open   map[*Conn]struct{}
	closed []Connection // Oldest first.
}

// ErrorKind is what errors are counted by.
type ErrorKind struct {
	Node       int32
	API, Error string
}

// AutoCreated is a topic that was made because a client asked for it.
type AutoCreated struct {
	Who
	TopicID metadata.UUID
	At      time.Time
}

// Snapshot is a copy of what a Recorder knows of clients.
type Snapshot struct {
	Connections []Connection
	AutoCreated []AutoCreated
}

// Snapshot copies the open connections and the last closed ones. Positions are given only in the topics named.
func (r *Recorder) Snapshot(topics []string) Snapshot {
	wanted := map[string]bool{}
	for _, topic := range topics {
		wanted[topic] = true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s := Snapshot{AutoCreated: slices.Clone(r.autoCreated)}
	for _, c := range r.clients {
		for _, closed := range c.closed {
			closed.Reads = slices.DeleteFunc(slices.Clone(closed.Reads), func(r Read) bool { return !wanted[r.Topic] })
			s.Connections = append(s.Connections, closed)
		}
		for conn := range c.open {
			s.Connections = append(s.Connections, conn.copy(func(topic string) bool { return wanted[topic] }))
		}
	}
	return s
}

// Errors counts the requests that were answered with each error. Forget leaves the counts alone.
func (r *Recorder) Errors() map[ErrorKind]int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.errors)
}

// Forget drops the past, so that one test's troubles do not explain the next test's.
func (r *Recorder) Forget() {
	r.clearTrace()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gone, r.logged, r.autoCreated = nil, nil, nil
	for who, c := range r.clients {
		c.closed = nil
		if len(c.open) == 0 {
			delete(r.clients, who)
		}
		for conn := range c.open {
			conn.forget()
		}
	}
}

func (r *Recorder) add(c *Conn, who Who) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.clients == nil {
		r.clients = map[Who]*client{}
	}
	switch known := r.clients[who]; {
	case known == nil:
		r.clients[who] = &client{open: map[*Conn]struct{}{}}
	case len(known.open) == 0:
		r.gone = slices.DeleteFunc(r.gone, func(other Who) bool { return other == who })
	}
	r.clients[who].open[c] = struct{}{}
}

func (r *Recorder) remove(c *Conn) {
	last := c.copy(func(string) bool { return true })
	last.Open = false
	if len(last.Reads) > maxReadsOfClosed {
		last.Reads = nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	known := r.clients[last.Who]
	delete(known.open, c)
	if len(known.closed) == maxClosedPerClient { // Of the older half, one without a refusal goes first.
		older := known.closed[:maxClosedPerClient/2]
		i := max(slices.IndexFunc(older, func(c Connection) bool { return c.Refusals == nil }), 0)
		known.closed = slices.Delete(known.closed, i, i+1)
	}
	known.closed = append(known.closed, last)
	if len(known.open) > 0 {
		return
	}
	if len(r.gone) == maxGoneClients {
		delete(r.clients, r.gone[0])
	}
	r.gone = pushBounded(r.gone, last.Who, maxGoneClients)
}

func (r *Recorder) count(kind ErrorKind) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.errors == nil {
		r.errors = map[ErrorKind]int64{}
	}
	r.errors[kind]++
}

// pushBounded appends, and drops the oldest element if the list is full.
func pushBounded[T any](list []T, element T, limit int) []T {
	if len(list) == limit {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, element)
}

// ClipName cuts a name that a client chose, such as its id or a group's, to the length that is kept.
func ClipName(name string) string { return clip(name, maxNameBytes) }

func clip(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}
