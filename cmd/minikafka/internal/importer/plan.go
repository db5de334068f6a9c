package importer

import (
	"cmp"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/replication"
)

// maxPartitions keeps a folder with a name like backup-20240101 from becoming millions of partitions.
const maxPartitions = 100_000

// plan is which folder each partition comes from.
type plan struct {
	topics    []*topic // By name.
	sizeBytes int64
}

type topic struct {
	name       string
	id         metadata.UUID
	partitions int32
	counted    bool          // The number of partitions is that of the source's own metadata.
	sources    []*log.Source // By partition. One that was never written to, or was on another broker, has none.
}

func (p *plan) find(name string) *topic {
	byName := func(t *topic, name string) int { return cmp.Compare(t.name, name) }
	i, found := slices.BinarySearchFunc(p.topics, name, byName)
	if !found {
		return nil
	}
	return p.topics[i]
}

// survey is what the sources hold.
type survey struct {
	logger *slog.Logger
	byName map[string][]*log.Source
	image  *metadata.Image // The newest that could be read.
}

func makePlan(paths []string, logger *slog.Logger) (*plan, error) {
	s := survey{logger: logger, byName: map[string][]*log.Source{}, image: &metadata.Image{}}
	for _, path := range paths {
		dirs, err := dataFolders(path)
		for i := 0; i < len(dirs) && err == nil; i++ {
			err = s.add(dirs[i])
		}
		if err != nil {
			return nil, err
		}
	}
	if len(s.byName) == 0 {
		return nil, fmt.Errorf("found no partition folders, such as orders-0, in %s; name a broker's log.dirs",
			strings.Join(paths, ", "))
	}
	for name := range s.image.Topics {
		if s.byName[name] == nil { // A topic has no folder until its first write.
			s.byName[name] = []*log.Source{}
		}
	}
	p := &plan{}
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		t, err := s.choose(name)
		if err != nil {
			return nil, err
		}
		for _, source := range t.sources {
			p.sizeBytes += source.SizeBytes
		}
		p.topics = append(p.topics, t)
	}
	return p, nil
}

// dataFolders is a path, and the node-N/ in it if it is the folder of --brokers N.
func dataFolders(path string) ([]string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the source, which must be a folder: %w", err)
	}
	dirs := []string{path}
	for _, e := range entries {
		dir := filepath.Join(path, e.Name())
		if _, err := os.Stat(filepath.Join(dir, "partition.metadata")); err != nil && e.IsDir() &&
			strings.HasPrefix(e.Name(), "node-") { // With that file, it is a partition of a topic named node.
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}

func (s *survey) add(dir string) error {
	setAside, _ := fs.Glob(os.DirFS(dir), "minikafka-stray/*")
	for _, name := range setAside {
		s.logger.Warn("leaving out " + filepath.Join(dir, name) + ", which was set aside; name it as a source to import it")
	}
	sources, err := log.FindSources(dir)
	if err != nil || len(sources) == 0 {
		return err
	}
	if parent := filepath.Dir(sources[0].Path); disk.IsLocked(filepath.Join(parent, ".lock")) {
		return fmt.Errorf("%s is in use by a running broker; stop it first, or import a copy", parent)
	}
	for i, source := range sources {
		if metadata.CheckTopicName(source.ID.Topic) != nil || source.ID.Partition >= maxPartitions {
			s.logger.Warn("leaving out " + source.Path + ": that is not the name of a partition")
			continue
		}
		s.byName[source.ID.Topic] = append(s.byName[source.ID.Topic], &sources[i])
	}
	if image, err := replication.ReadMetadata(dir); err == nil && image.Index > s.image.Index {
		s.image = image
	}
	return nil
}

// choose settles which of the folders with a topic's name are that topic, and takes the newest of each partition.
func (s *survey) choose(name string) (*topic, error) {
	candidates := s.byName[name]
	t := &topic{name: name, id: commonestID(candidates)}
	known := s.image.Topics[name]
	if known != nil && (t.id == metadata.UUID{} ||
		slices.ContainsFunc(candidates, func(c *log.Source) bool { return c.ID.TopicID == known.ID })) {
		t.id, t.partitions, t.counted = known.ID, int32(len(known.Partitions)), true
	}
	best := map[int32]*log.Source{}
	for _, c := range candidates {
		if id := c.ID.TopicID; id != t.id && id != [16]byte{} {
			s.logger.Warn("leaving out " + c.Path + ": it belongs to another topic of that name; import it by itself")
			continue
		}
		newest, err := newer(best[c.ID.Partition], c)
		if err != nil {
			return nil, err
		}
		best[c.ID.Partition], t.partitions = newest, max(t.partitions, c.ID.Partition+1)
	}
	for _, index := range slices.Sorted(maps.Keys(best)) {
		t.sources = append(t.sources, best[index])
	}
	if t.id == (metadata.UUID{}) {
		t.id = metadata.NewUUID()
	}
	return t, nil
}

func commonestID(sources []*log.Source) (commonest metadata.UUID) {
	counts := map[metadata.UUID]int{}
	for _, s := range sources {
		if id := s.ID.TopicID; id != [16]byte{} {
			if counts[id]++; counts[id] > counts[commonest] {
				commonest = id
			}
		}
	}
	return commonest
}

// newer picks between two replicas as an election would. The first may be nil.
func newer(a, b *log.Source) (*log.Source, error) {
	if a == nil {
		return b, nil
	}
	epochA, endA, errA := a.Tail()
	epochB, endB, errB := b.Tail()
	if cmp.Or(cmp.Compare(epochB, epochA), cmp.Compare(endB, endA), cmp.Compare(b.SizeBytes, a.SizeBytes)) > 0 {
		a = b
	}
	return a, cmp.Or(errA, errB)
}

// checkNames refuses two topics that could not live in one cluster.
func (p *plan) checkNames(ignoreCase bool) error {
	ids, folded := map[metadata.UUID]bool{}, map[string]string{}
	for _, t := range p.topics {
		if ids[t.id] { // One is a copy of the other's folder, under a new name.
			t.id = metadata.NewUUID()
		}
		if other := folded[strings.ToLower(t.name)]; other != "" && ignoreCase {
			return fmt.Errorf("the topics %s and %s would share their folders, since the disk of --data ignores case; "+
				"choose another disk, or import their partition folders apart", other, t.name)
		}
		ids[t.id], folded[strings.ToLower(t.name)] = true, t.name
	}
	return nil
}
