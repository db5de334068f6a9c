package log

// A copy is one replica's log on its way into or out of a snapshot: its segments, and the few offsets that
// cannot be worked out from them. Its JSON is part of the snapshot's format.

import (
	"fmt"
	"io"
)

// Copy is a copy of one replica.
type Copy struct {
	Node      int32  `json:"node"`
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`

	Start         int64         `json:"start"`
	HighWatermark int64         `json:"highWatermark"`
	CleanedTo     int64         `json:"cleanedTo"`
	Segments      []SegmentCopy `json:"segments"`
}

// SegmentCopy is one .log file of a Copy.
type SegmentCopy struct {
	Base      int64 `json:"base"`
	SizeBytes int64 `json:"sizeBytes"`
	NewestMs  int64 `json:"newestMs"` // The time from which retention counts.

	// These are set only while the copy is being saved.
	Data  io.Reader `json:"-"`
	Close func()    `json:"-"`
}

// Folder is the name of the log's folder.
func (l *Copy) Folder() string { return fmt.Sprintf("%s-%d", l.Topic, l.Partition) }

// File is the name of the segment's file.
func (s *SegmentCopy) File() string { return fmt.Sprintf("%020d.log", s.Base) }

// CloseCopies lets go of the files of all the segments.
func CloseCopies(logs []*Copy) {
	for _, l := range logs {
		for _, s := range l.Segments {
			s.Close()
		}
	}
}
