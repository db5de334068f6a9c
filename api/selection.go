package api

import (
	"time"
)

// Selection picks records of a topic. The zero value is all of them.
type Selection struct {
	Partition *int32
	Max       int // How many; 0 is no limit.

	// Where to begin. With several of these, a record must pass them all.
	Offset  int64         // In each partition, if it still has that offset.
	Since   time.Duration // Records no older than this, with skipped time.
	Last    int           // The newest this many of the matching records, over all partitions.
	FromEnd bool          // Only what is written after the read has begun. It goes with Timeout.

	// Decode turns keys and values that name a schema of the registry into JSON, before Match sees them.
	Decode bool
	// Match leaves out the records that do not fit it.
	Match *Match
	// Committed reads as a read_committed consumer does: no aborted records, and nothing past an open transaction.
	Committed bool
	// ByTime gives one order across partitions, by timestamp. Each partition's own order is kept.
	ByTime bool
	// Timeout waits this long for Max records, or without Max for one. The topic need not exist yet.
	Timeout time.Duration
}
