// Package capacity answers what people ask when a disk fills: what takes the space, how long is left, what a change
// would do, and what to run now. Its rules are pure functions of plain facts, and serve two gatherers: lab's, which has
// the segments of our own brokers, and that of the commands, which has only what Kafka's protocol shows.
//
//   - What retention would delete is always decided by package log's rules, over a log.Outline.
//   - A fact that is missing gives an answer that is unknown or marked incomplete, and never a zero.
//   - Where segments are estimated, bytes are a best guess, but the records that a group could lose are an upper bound.
package capacity

import "time"

const day = 24 * time.Hour

// Commit is where a group will go on reading a partition.
type Commit struct {
	Group, Topic string
	Partition    int32
	Offset       int64
}
