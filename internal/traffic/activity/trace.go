package activity

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// KeptRefusals is how many refusals and injected faults a trace keeps, whether or not anyone follows it.
	KeptRefusals = 1000
	// KeptRequests is how many other requests it keeps.
	KeptRequests = 10_000

	maxParts = 32
)

// Entry is one request in the trace. It is not changed once it is there.
type Entry struct {
	// Sequence rises with each entry. It follows the clock, so it also rises across a restart.
	Sequence int64
	At       time.Time // Of the reply.
	Took     time.Duration
	Who
	Principal string
	Node      int32
	API       string
	Version   int16
	Groups    []string
	Parts     []Part
	MoreParts bool   // Some were left out.
	Error     string // The first, if there were several.
	Message   string
	Fault     string // What a fault or chaos did to it.
	Injection Injection
	Routine   bool // Its errors are all routine, and none was injected.
}

// Part is a topic or a partition that a request was about. What does not apply is -1.
type Part struct {
	Topic     string
	Partition int32
	Offset    int64
	Records   int64 // How many offsets were written or sent, from Offset on.
	Error     string
}

// Injection says where an error came from, if not from the broker's own work.
type Injection string

// The sources of injected errors.
const (
	ByFault Injection = "fault"
	ByChaos Injection = "chaos"
)

// Source completes "The error came from".
func (i Injection) Source() string {
	if i == ByChaos {
		return "chaos"
	}
	return "a fault that was added"
}

func (entry *Entry) failed() bool { return entry.Error != "" && !entry.Routine || entry.Fault != "" }

func (entry *Entry) part(topic string, index int32) *Part {
	if i := slices.IndexFunc(entry.Parts, func(p Part) bool { return p.Partition == index && p.Topic == topic }); i >= 0 {
		return &entry.Parts[i]
	}
	return nil
}

func (entry *Entry) names(topic string) bool {
	return slices.ContainsFunc(entry.Parts, func(p Part) bool { return p.Topic == topic })
}

func (entry *Entry) errorNames() []string {
	names := addName(nil, entry.Error)
	for _, p := range entry.Parts {
		names = addName(names, p.Error)
	}
	return names
}

// Query picks entries. A field that is empty picks all.
type Query struct {
	After                       int64 // A Sequence.
	OnlyErrors                  bool
	ClientID, Topic, Group, API string
}

func (q *Query) matches(e *Entry) bool {
	return (q.ClientID == "" || e.ClientID == ClipName(q.ClientID)) && (q.API == "" || e.API == q.API) &&
		(q.Topic == "" || e.names(q.Topic)) && (q.Group == "" || slices.Contains(e.Groups, ClipName(q.Group)))
}

// Page answers a Query.
type Page struct {
	Entries []*Entry // Oldest first.
	Next    int64    // The After of the next query.
	Missed  bool     // Entries after After have been dropped to make room.
}

type trace struct {
	followers   atomic.Int32
	leasedUntil atomic.Int64 // In nanoseconds since 1970, or 0.

	lock               sync.Mutex
	refusals, requests ring
	sequence           int64
}

// Follow has every request recorded until stop is called.
func (t *trace) Follow() (stop func()) {
	t.followers.Add(1)
	return func() { t.followers.Add(-1) }
}

// FollowFor is for a follower in another process, which may vanish without a word.
func (t *trace) FollowFor(d time.Duration) { t.leasedUntil.Store(time.Now().Add(d).UnixNano()) }

// Tracing reports whether requests that succeed are recorded too.
func (t *trace) Tracing() bool {
	until := t.leasedUntil.Load()
	if until != 0 && time.Now().UnixNano() > until && t.leasedUntil.CompareAndSwap(until, 0) {
		until = 0
	}
	return until != 0 || t.followers.Load() > 0
}

func (t *trace) record(e *Entry) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.sequence = max(t.sequence+1, e.At.UnixNano())
	e.Sequence = t.sequence
	if e.failed() {
		t.refusals.add(e, KeptRefusals)
	} else {
		t.requests.add(e, KeptRequests)
	}
}

// Entries returns those that are kept and that the query picks.
func (t *trace) Entries(q Query) Page {
	t.lock.Lock()
	page := Page{Entries: t.refusals.after(q.After), Next: max(t.sequence, q.After, 1)}
	dropped := t.refusals.dropped
	if !q.OnlyErrors {
		page.Entries, dropped = append(page.Entries, t.requests.after(q.After)...), max(dropped, t.requests.dropped)
	}
	t.lock.Unlock()
	page.Missed = q.After > 0 && dropped > q.After
	page.Entries = slices.DeleteFunc(page.Entries, func(e *Entry) bool { return !q.matches(e) })
	slices.SortFunc(page.Entries, func(a, b *Entry) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return page
}

func (t *trace) clearTrace() {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.refusals, t.requests = ring{}, ring{}
}

// ring keeps the latest entries, oldest first.
type ring struct {
	entries []*Entry
	dropped int64 // The Sequence of the last to go.
}

func (r *ring) add(e *Entry, limit int) {
	if len(r.entries) == limit {
		r.dropped, r.entries[0] = r.entries[0].Sequence, nil
		r.entries = r.entries[1:]
	}
	r.entries = append(r.entries, e)
}

func (r *ring) after(sequence int64) []*Entry {
	first := sort.Search(len(r.entries), func(i int) bool { return r.entries[i].Sequence > sequence })
	return slices.Clone(r.entries[first:])
}
