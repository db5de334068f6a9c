// Package snapshot is the archive in which a cluster is saved: a tar file that holds, in this order,
//
//	minikafka-snapshot.json    the Manifest
//	metadata                   the cluster's metadata, as in a Raft snapshot
//	node-1/orders-0/….log      each segment that the manifest lists
//	crc32c                     the checksum of all the contents above
//
// A reader takes no name from the archive. It expects those that the manifest implies, and refuses any other.
package snapshot

import (
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
)

const (
	// Format is the version that Write writes. Read takes every version up to it.
	Format = 2

	manifestName = "minikafka-snapshot.json"
	metadataName = "metadata"
	checksumName = "crc32c"

	// MaxBytes is the most that an archive's segments may add up to.
	MaxBytes = 16 << 30
	// maxTextBytes bounds the manifest and the metadata, which are held in memory.
	maxTextBytes = 128 << 20
)

// Manifest is all of a cluster but its records.
type Manifest struct {
	Format  int              `json:"format"`
	SavedAt time.Time        `json:"savedAt"`
	Nodes   []api.NodeStatus `json:"nodes"`
	// Settings are those from the start of the cluster that mean the same on any machine.
	Settings map[string]string `json:"settings"`
	clock.Skipped
	Faults []api.Fault `json:"faults"`
	Logs   []*log.Copy `json:"logs"`

	Image *metadata.Image `json:"-"`
}

func pathOf(l *log.Copy, s *log.SegmentCopy) string {
	return fmt.Sprintf("node-%d/%s/%s", l.Node, l.Folder(), s.File())
}

func newChecksum() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// NodeIDs are in order.
func (m *Manifest) NodeIDs() (ids []int32) {
	for _, n := range m.Nodes {
		ids = append(ids, n.ID)
	}
	return ids
}

// SkipsAt are the skips that make everything as old at a moment as it was at the save. The last is a negative one,
// which takes back the time in between from all that the archive holds.
func (m *Manifest) SkipsAt(now time.Time) clock.Skipped {
	newest := m.SavedAt.UnixMilli()
	for _, l := range m.Logs {
		for _, s := range l.Segments {
			newest = max(newest, s.NewestMs)
		}
	}
	at := time.UnixMilli(min(newest+1, now.UnixMilli()))
	back := clock.Skip{At: at, By: min(m.SavedAt.Sub(now), 0)}
	return clock.Skipped{Skips: append(slices.Clone(m.Skips), back), Exempt: m.Exempt, Spared: m.Spared}
}

// MarksFixtures reports whether the archive's format says which topics have had their fixtures.
func (m *Manifest) MarksFixtures() bool { return m.Format >= 2 }

// check refuses what no cluster could have saved, or what is too large to load.
func (m *Manifest) check() error {
	ids := m.NodeIDs()
	if len(ids) == 0 || !slices.IsSorted(ids) {
		return errors.New("its nodes are missing or out of order")
	}
	for _, t := range m.Image.Topics {
		for i, p := range t.Partitions {
			if slices.ContainsFunc(p.Replicas, func(id int32) bool { return !slices.Contains(ids, id) }) ||
				slices.ContainsFunc(p.ISR, func(id int32) bool { return !slices.Contains(p.Replicas, id) }) ||
				p.Leader != metadata.NoLeader && !slices.Contains(p.ISR, p.Leader) {
				return fmt.Errorf("the replicas of %s-%d are not among its nodes", t.Name, i)
			}
		}
	}
	var sizeBytes int64
	seen := map[string]bool{}
	for _, l := range m.Logs {
		if l == nil || min(l.Start, l.HighWatermark, l.CleanedTo) < 0 || len(l.Segments) == 0 {
			return errors.New("it lists a log that cannot be")
		}
		p := m.Image.Topics[l.Topic].Partition(l.Partition)
		if p == nil || !slices.Contains(p.Replicas, l.Node) {
			return fmt.Errorf("it lists a log of %q that its metadata does not have", l.Topic)
		}
		for _, s := range l.Segments {
			if s.Base < 0 || s.SizeBytes < 0 || seen[pathOf(l, &s)] {
				return fmt.Errorf("it lists a segment of %s that cannot be", l.Folder())
			}
			seen[pathOf(l, &s)] = true
			if s.SizeBytes > MaxBytes-sizeBytes {
				return fmt.Errorf("its records are more than the limit of %d GiB", MaxBytes>>30)
			}
			sizeBytes += s.SizeBytes
		}
	}
	return nil
}
