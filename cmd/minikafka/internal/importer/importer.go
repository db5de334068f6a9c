// Package importer rebuilds topics from partition folders into a new data folder of one node.
//
//   - A source is only ever opened for reading.
//   - The copy holds what the sources' cluster would serve, as far as its metadata is among them.
//   - Records keep their offsets, timestamps and transactions, and groups their committed offsets.
//   - Nothing in the copy is deleted or compacted until the user says so.
//   - The Raft log is written last, so a broker refuses a folder whose import was cut short.
package importer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// Options describe an import.
type Options struct {
	Sources []string // Data folders, folders of node-N/, or partition folders.
	Dir     string   // It must be missing or empty.
	NodeID  int32
	// Properties is the path of the source's server.properties, or empty. No data folder holds what that file sets.
	Properties string
	// Logger is told what was lost or left out.
	Logger *slog.Logger
	// Progress is called after each batch.
	Progress func(copiedBytes, totalBytes int64)
}

// Result is what the new folder holds.
type Result struct {
	Topics []Topic // By name.
	Groups int     // With committed offsets.
	// LeftOut are the keys of the settings that the copy cannot use, in order.
	LeftOut []string
	// Overrides are settings of the Properties that a broker takes only at its start, as KEY=VALUE.
	Overrides []string
}

// Topic is one imported topic.
type Topic struct {
	Name       string
	Partitions int32
	Records    int64
	SizeBytes  int64
	// Held says that it has the source's settings, on hold. Otherwise no metadata knew it: it has no limits, and its
	// partitions were counted from its folders.
	Held bool
}

// Run imports. If it fails, or ctx ends, it removes what it wrote.
func Run(ctx context.Context, o Options) (*Result, error) {
	file, err := readFileSettings(o.Properties)
	if err != nil {
		return nil, err
	}
	p, err := makePlan(o.Sources, o.Logger)
	if err != nil {
		return nil, err
	}
	if err := checkTarget(o.Dir, o.Sources); err != nil {
		return nil, err
	}
	folders, err := log.OpenFolders(disk.OS{}, []string{o.Dir}, o.NodeID)
	if err != nil {
		return nil, err
	}
	r := run{
		Options: o, plan: p, file: file,
		offsets: newOffsets(), coordinated: map[string]placement{}, leftOut: map[string]bool{},
	}
	r.nextProducerID = p.nextProducerID
	result, err := r.fill(ctx, folders)
	if err = errors.Join(err, folders.Close()); err == nil {
		return result, nil
	}
	written, _ := os.ReadDir(o.Dir) // It was empty, so all of this is ours.
	for _, e := range written {
		err = errors.Join(err, os.RemoveAll(filepath.Join(o.Dir, e.Name())))
	}
	return nil, err
}

func checkTarget(dir string, sources []string) error {
	entries, err := os.ReadDir(dir)
	if disk.IgnoreMissing(err) != nil {
		return fmt.Errorf("cannot use %s as a data folder: %w", dir, err)
	}
	for _, e := range entries {
		return fmt.Errorf("%s is not empty (it holds %s), and import only makes a new data folder; "+
			"choose another with --data", dir, e.Name())
	}
	path, err := filepath.Abs(dir)
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		parent, _ := os.Stat(path)
		for _, source := range sources {
			if info, _ := os.Stat(source); os.SameFile(parent, info) {
				return fmt.Errorf("%s is inside %s, which import must not change; choose another with --data", dir, source)
			}
		}
	}
	return err
}

// run is an import under way.
type run struct {
	Options
	plan     *plan
	file     fileSettings
	store    *log.Store
	settings *config.Topic // While copying, only the source's own rolls close a segment.

	copiedBytes    int64
	nextProducerID int64
	offsets        *offsets
	coordinated    map[string]placement // By internal topic.
	shareEpochs    map[sharedPartition]int32
	leftOut        map[string]bool // Keys of settings.
}

func (r *run) fill(ctx context.Context, folders *log.Folders) (_ *Result, err error) {
	if err := r.plan.checkNames(folders.IgnoreCase()); err != nil {
		return nil, err
	}
	settings := keepEverything()
	settings["segment.bytes"], settings["segment.ms"] = strconv.Itoa(math.MaxInt32), strconv.FormatInt(math.MaxInt64, 10)
	r.settings = config.Defaults().Topic(settings)
	if r.store, err = log.Open(folders, log.Options{Logger: r.Logger}); err != nil {
		return nil, err
	}
	defer r.store.Kill()
	result := &Result{}
	for _, t := range r.plan.topics {
		copied, err := r.copyTopic(ctx, t)
		if err != nil {
			return nil, err
		}
		result.Topics = append(result.Topics, copied)
	}
	if result.Groups, err = r.offsets.keep(r.store, r.plan); err != nil {
		return nil, err
	}
	clusterID := metadata.NewUUID().String()
	change := metadata.Change{Edits: []metadata.Edit{{ClusterID: clusterID}, {NextProducerID: r.nextProducerID}}}
	for i, t := range r.plan.topics {
		if metadata.IsInternal(t.name) && !t.counted {
			t.partitions = r.coordinated[t.name].partitions(t.partitions)
		}
		result.Topics[i].Partitions = t.partitions
		change.Edits = append(change.Edits, metadata.Edit{Topic: r.describe(t)})
	}
	change.Edits = append(change.Edits, r.brokerEdits()...)
	result.LeftOut, result.Overrides = slices.Sorted(maps.Keys(r.leftOut)), r.file.atStart
	if err := errors.Join(r.store.Close(), folders.SetClusterID(clusterID)); err != nil {
		return nil, err
	}
	return result, replication.WriteMetadata(r.Dir, r.NodeID, change)
}

func (r *run) copyTopic(ctx context.Context, t *topic) (Topic, error) {
	copied := Topic{Name: t.name, Held: t.counted}
	for _, source := range t.sources {
		index := source.ID.Partition
		l, err := r.store.Log(log.ID{Topic: t.name, Partition: index, TopicID: t.id}, r.settings)
		if err != nil {
			return copied, err
		}
		err = l.Import(source, func(b record.Batch) error {
			r.usedProducerID(b.ProducerID())
			if !b.IsControl() && b.LastOffset() >= source.Start {
				copied.Records += min(int64(b.Count()), int64(b.NextOffset()-source.Start))
			}
			if metadata.IsInternal(t.name) && b.LastOffset() >= source.Start {
				r.noteCoordinated(t.name, index, b)
			}
			r.copiedBytes += b.SizeBytes()
			r.Progress(r.copiedBytes, r.plan.sizeBytes)
			return ctx.Err()
		})
		if err != nil {
			return copied, err
		}
		copied.SizeBytes += l.SizeBytes()
		if o := l.Offsets(); o.LastStable < o.End && r.plan.find(metadata.TransactionsTopic) == nil {
			r.Logger.Warn(fmt.Sprintf("%s has a transaction open from offset %d, and no %s was imported to end it; "+
				"read_committed consumers stop there", l.ID(), o.LastStable, metadata.TransactionsTopic))
		}
	}
	return copied, nil
}

// usedProducerID keeps the new cluster from giving the id out again, whose first records would pass for duplicates.
func (r *run) usedProducerID(id int64) {
	if id < math.MaxInt64/2 { // Anything higher was made up by a client, and no count will reach it.
		r.nextProducerID = max(r.nextProducerID, id+1)
	}
}

// describe gives a topic to the one node. Each partition's next leader gets an epoch above those of its records.
func (r *run) describe(t *topic) *metadata.Topic {
	described := &metadata.Topic{Name: t.name, ID: t.id, Configs: r.topicSettings(t), MinISR: 1}
	for index := range t.partitions {
		p := metadata.Partition{Replicas: []int32{r.NodeID}, Leader: metadata.NoLeader}
		if l := r.store.Find(t.name, index); l != nil {
			p.LeaderEpoch = int32(l.LatestEpoch()) + 1
		}
		p.LeaderEpoch = max(p.LeaderEpoch, r.shareEpochs[sharedPartition{t.id, index}])
		described.Partitions = append(described.Partitions, p)
	}
	return described
}
