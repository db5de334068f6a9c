// Package logcopy is one replica's log on its way into or out of a snapshot: its segments, and the few offsets that
// cannot be worked out from them. Its JSON is part of the snapshot's format.
package logcopy

import (
	"fmt"
	"io"
)

// Log is a copy of one replica.
type Log struct {
	Node      int32  `json:"node"`
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`

	Start         int64     `json:"start"`
	HighWatermark int64     `json:"highWatermark"`
	CleanedTo     int64     `json:"cleanedTo"`
	Segments      []Segment `json:"segments"`
}

// Segment is one .log file of a Log.
type Segment struct {
	Base      int64 `json:"base"`
	SizeBytes int64 `json:"sizeBytes"`
	NewestMs  int64 `json:"newestMs"` // The time from which retention counts.

	// These are set only while the copy is being saved.
	Data  io.Reader `json:"-"`
	Close func()    `json:"-"`
}

// Folder is the name of the log's folder.
func (l *Log) Folder() string { return fmt.Sprintf("%s-%d", l.Topic, l.Partition) }

// File is the name of the segment's file.
func (s *Segment) File() string { return fmt.Sprintf("%020d.log", s.Base) }

// Close lets go of the files of all the segments.
func Close(logs []*Log) {
	for _, l := range logs {
		for _, s := range l.Segments {
			s.Close()
		}
	}
}
