package api

import (
	"fmt"
	"time"

	"github.com/minikafka/minikafka/log"
)

// ExplainOptions narrow or vary an explanation. The zero value explains a whole topic as it is.
type ExplainOptions struct {
	// Partitions are those to explain. None means all.
	Partitions []int32 `query:"partition"`
	// With are topic settings to suppose, on top of those in force. Nothing is changed.
	With map[string]string `query:"with"`
}

// Explanation says why each segment of a topic is still on the disk.
type Explanation struct {
	Topic    string               `json:"topic"`
	Replicas []ReplicaExplanation `json:"replicas"` // By partition, each with its leader first.
	Effect   *Effect              `json:"effect,omitempty"`
	// Estimated says that this is another cluster, which does not show its segments. They are worked out for each
	// leader, and their offsets, sizes and ages are estimates. A size or an offset of a replica is -1 if it is unknown.
	Estimated bool `json:"estimated,omitempty"`
	Remarks
}

// ReplicaExplanation is one node's copy of a partition.
type ReplicaExplanation struct {
	Partition        int32 `json:"partition"`
	Node             int32 `json:"node"`
	Leader           bool  `json:"leader"`
	StartOffset      int64 `json:"startOffset"`
	LastStableOffset int64 `json:"lastStableOffset"`
	HighWatermark    int64 `json:"highWatermark"`
	EndOffset        int64 `json:"endOffset"`
	SizeBytes        int64 `json:"sizeBytes"`
	DueBelowOffset   int64 `json:"dueBelowOffset"` // Where the log will start after the next check.
	DueBytes         int64 `json:"dueBytes"`       // What that check will delete.
	// SizeEstimated says that another cluster withheld the size, so that it was worked out from a sample.
	SizeEstimated bool `json:"sizeEstimated,omitempty"`
	// Compaction is counted by the leader, under [ExplainOptions.With].
	Compaction *Compaction `json:"compaction,omitempty"`
	Segments   []Segment   `json:"segments"` // Those that wait as .deleted come first.
}

// Segment is one segment file, and what keeps it.
type Segment struct {
	BaseOffset      int64 `json:"baseOffset"`
	NextOffset      int64 `json:"nextOffset"`
	SizeBytes       int64 `json:"sizeBytes"`
	NewestTimestamp int64 `json:"newestTimestamp"` // -1 if it is empty.
	AgeMs           int64 `json:"ageMs"`           // Of its newest record, with skipped time; negative in the future.
	Active          bool  `json:"active"`
	// Count is how many estimated segments in a row this stands for. They have the same reasons, and the age, the causes
	// and the time are those of the first.
	Count int `json:"count,omitempty"`

	Reasons []log.Reason `json:"reasons"`
	Causes  []Cause      `json:"causes"` // One for each reason.
	// Next is what will happen to it if nothing more is written or changed, and By is when at the latest.
	Next log.Action `json:"next,omitempty"`
	By   time.Time  `json:"by,omitzero"`
}

// Cause is one reason as it applies to one segment.
type Cause struct {
	Reason  log.Reason `json:"reason"`
	Detail  string     `json:"detail"`
	Setting Setting    `json:"setting,omitzero"` // The one that decides.
	Sooner  string     `json:"sooner,omitempty"` // What would make the segment go sooner.
}

// Effect is what retention would delete at its next check under [ExplainOptions.With].
type Effect struct {
	With       map[string]string `json:"with"`
	FreedBytes int64             `json:"freedBytes"` // On all nodes together; -1 if it is unknown.
	Losses     []Loss            `json:"losses"`     // In an estimate, the most that may be lost.
	// LossesUnknown says that some groups or partitions could not be seen, so that there may be more losses.
	LossesUnknown bool `json:"lossesUnknown,omitempty"`
	// Compression is absent unless compression.type is supposed to be a codec.
	Compression *Compression `json:"compression,omitempty"`
	// Compaction is what that would remove besides, over all partitions. It is absent unless the topic would be compacted.
	Compaction *Compaction `json:"compaction,omitempty"`
	// CompactionAdvice says whether compaction suits the records.
	CompactionAdvice string `json:"compactionAdvice,omitempty"`
}

// Compaction counts the committed records that would go, once their segments are closed and cleaned.
type Compaction struct {
	Records    int64 `json:"records"` // All that were looked at.
	Keyless    int64 `json:"keyless"`
	Superseded int64 `json:"superseded"` // A newer record has the same key.
	Tombstones int64 `json:"tombstones"` // The others that have no value. They go after delete.retention.ms.
	// Partial says that some were not looked at, so more may go.
	Partial bool `json:"partial"`
}

// String puts the counts in words.
func (c Compaction) String() string {
	text := fmt.Sprintf("Compaction would remove %d of %d records: %d with no key, %d with a newer record of their key, "+
		"and %d tombstones.", c.Keyless+c.Superseded+c.Tombstones, c.Records, c.Keyless, c.Superseded, c.Tombstones)
	if c.Partial {
		text += " Not all records were looked at, so more may go."
	}
	return text
}

// Compression is what a codec makes of a sample of a topic's batches.
type Compression struct {
	Codec string `json:"codec"`
	// StoredBytes is the size of the sample as it is, and CompressedBytes with each batch in the codec.
	StoredBytes     int64 `json:"storedBytes"`
	CompressedBytes int64 `json:"compressedBytes"`
	// RebatchedBytes is its size in the codec if producers sent batches of 64 KiB.
	RebatchedBytes int64 `json:"rebatchedBytes"`
	Batches        int64 `json:"batches"`
	Records        int64 `json:"records"`
	// RecordBytes counts the keys, values and headers without any compression.
	RecordBytes int64 `json:"recordBytes"`
	// HugeRecords are those of 100 KiB or more, and HugeBytes is their part of RecordBytes.
	HugeRecords int64 `json:"hugeRecords"`
	HugeBytes   int64 `json:"hugeBytes"`
	// CompressedBatches is how many of the batches have some codec already.
	CompressedBatches int64    `json:"compressedBatches"`
	Advice            []string `json:"advice"` // Whole sentences.
}

// Loss is the offsets of one partition that a group has not read, and then never would.
type Loss struct {
	Group      string `json:"group"`
	Partition  int32  `json:"partition"`
	FromOffset int64  `json:"fromOffset"`
	Unread     int64  `json:"unread"`
}
