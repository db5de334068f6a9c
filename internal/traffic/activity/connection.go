package activity

import (
	"slices"
	"time"
)

// Connection is what was seen on one connection.
type Connection struct {
	Who
	Node              int32
	Listener          string
	Principal         string
	Software, Version string
	Open              bool
	FirstAt, LastAt   time.Time

	Groups, ReadTopics, WrittenTopics []string
	Refusals                          []Refusal            // One of each kind, the latest last.
	WrittenAt                         map[string]time.Time // When it last wrote to each of WrittenTopics.
	TransactionalID                   string               // The last that it has sent.
	CommitsFor                        []string             // The groups whose offsets it has added to a transaction.
	// SucceededAt is when a request of each API, by name, last got no error. Reads tell that of a Fetch.
	SucceededAt map[string]time.Time

	Reads       []Read
	ReadsLost   bool // There were too many to track, so a partition that is not in Reads may still be read.
	Fetching    bool // A Fetch is waiting for records.
	LastFetchAt time.Time

	// WorkedAt is when it last did more than ask the way.
	WorkedAt time.Time
	// Directions counts how often it was told to go to Advertised, which is not the address that it had Reached.
	Directions          int
	DirectedAt          time.Time
	Advertised, Reached string
}

// runGap is longer than a client waits between two tries, or between two automatic commits.
const runGap = 10 * time.Second

// Refusal is an error that a connection got, once or more.
type Refusal struct {
	API, Error   string
	Group, Topic string // Either may be empty.
	Message      string
	Injection    Injection
	// Count, Since and At are of its latest run, in which no pause was longer than runGap.
	Count     int
	Since, At time.Time
}

// Read is a connection's way through one partition.
type Read struct {
	Topic         string
	Partition     int32
	ReadCommitted bool

	FirstOffset, Offset int64 // Where it first asked to read, and where last.
	FirstAt, LastAt     time.Time
	AnsweredAt          time.Time // When it was last answered without an error.
	// SentUpTo is the offset after the last batch that it was sent. The times are zero if there was none.
	SentUpTo                int64
	FirstSentAt, LastSentAt time.Time
	OutOfRange              bool // So was its last Fetch.

	// A fetch session goes on reading a partition without naming it, until the client drops it or starts afresh.
	inFullFetch int // The connection's count of full requests when it last named the partition, or 0 once it is dropped.
}

// Unreachable decides whether the connections of one client show that it cannot reach the address that it is told to
// use: it keeps asking the way, and does nothing else. It returns the connection that asked last.
func Unreachable(conns []Connection, now time.Time) (last Connection, asked int, unreachable bool) {
	const (
		often    = 3
		patience = 5 * time.Second // For a client that asks once, and then waits.
		lately   = time.Minute
	)
	var workedAt time.Time
	for _, c := range conns {
		if c.Open && !c.WorkedAt.IsZero() {
			return last, 0, false
		}
		if c.WorkedAt.After(workedAt) {
			workedAt = c.WorkedAt
		}
	}
	for _, c := range conns {
		// A client that has worked, and is now idle, asks every few minutes for no bad reason.
		if c.WorkedAt.IsZero() && c.DirectedAt.After(workedAt) && (workedAt.IsZero() || c.LastAt.Sub(c.FirstAt) < lately) {
			asked += c.Directions
			if c.DirectedAt.After(last.DirectedAt) {
				last = c
			}
		}
	}
	waits := workedAt.IsZero() && last.Open && now.Sub(last.FirstAt) > patience
	return last, asked, asked >= often || asked > 0 && waits
}

// addName keeps a set small. Past the limit, the oldest name goes.
func addName(names []string, name string) []string {
	const maxNames = 100
	if name == "" || slices.Contains(names, name) {
		return names
	}
	return pushBounded(names, name, maxNames)
}
