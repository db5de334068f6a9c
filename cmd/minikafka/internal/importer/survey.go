package importer

import (
	"cmp"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/magiconair/properties"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
)

// survey is what the sources hold.
type survey struct {
	logger   *slog.Logger
	replicas []*replica
	clusters []*cluster         // The newest metadata of each, in the order of the sources.
	nodes    map[string][]int32 // Those whose data folders are among the sources, by cluster id.
}

// replica is one partition folder.
type replica struct {
	*log.Source
	owner
}

// owner is what a data folder's meta.properties says. A partition folder that is named by itself has none.
type owner struct {
	clusterID string
	node      int32
	isKafka   bool
}

const unknownNode = -1

func readOwner(dir string) owner {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	p, err := loader.LoadFile(filepath.Join(dir, "meta.properties"))
	if err != nil {
		return owner{node: unknownNode}
	}
	return owner{
		clusterID: p.GetString("cluster.id", ""),
		node:      int32(p.GetInt("node.id", unknownNode)),
		isKafka:   p.Len() > 0 && p.FilterPrefix("minikafka.").Len() == 0,
	}
}

func surveyAll(paths []string, logger *slog.Logger) (*survey, error) {
	s := &survey{logger: logger, nodes: map[string][]int32{}}
	for _, path := range paths {
		dirs, err := dataFolders(path)
		for i := 0; i < len(dirs) && err == nil; i++ {
			err = checkSettled(dirs[i])
			if err == nil {
				err = s.add(dirs[i])
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if len(s.replicas) == 0 {
		return nil, fmt.Errorf("found no partition folders, such as orders-0, in %s; name a broker's log.dirs",
			strings.Join(paths, ", "))
	}
	return s, nil
}

// checkSettled refuses a folder whose partitions may be a mix of those before and after a reset or a load.
func checkSettled(dir string) error {
	for _, pattern := range []string{"minikafka-*" + log.StageSuffix, "minikafka-*.plan"} {
		if found, _ := fs.Glob(os.DirFS(dir), pattern); found != nil {
			return fmt.Errorf("a reset or a load was cut short in %s; start minikafka on that data once, to finish or undo "+
				"it, or remove %s to import the partitions as they are", dir, found[0])
		}
	}
	return nil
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
	if err != nil {
		return err
	}
	dataDir := dir
	if len(sources) > 0 && sources[0].Path == dir {
		dataDir = filepath.Dir(dir)
	}
	if disk.IsLocked(filepath.Join(dataDir, ".lock")) {
		return fmt.Errorf("%s is in use by a running broker; stop it first, or import a copy", dataDir)
	}
	o := readOwner(dir)
	c, err := readCluster(dir, o)
	if err != nil { // That is what an import is for.
		s.logger.Warn("going on without the metadata in " + dir + ", which cannot be read")
	} else if c.id != "" {
		o.clusterID = cmp.Or(o.clusterID, c.id)
		s.addCluster(c)
	}
	if o.node != unknownNode {
		s.nodes[o.clusterID] = append(s.nodes[o.clusterID], o.node)
	}
	for i, source := range sources {
		if metadata.CheckTopicName(source.ID.Topic) != nil || source.ID.Partition >= maxPartitions {
			s.logger.Warn("leaving out " + source.Path + ": that is not the name of a partition")
			continue
		}
		if o.isKafka { // It writes a log's start down only where that lies inside a segment.
			sources[i].Start = max(source.Start, source.FirstSegment())
		}
		s.replicas = append(s.replicas, &replica{&sources[i], o})
	}
	return nil
}

func (s *survey) addCluster(c *cluster) {
	if known := s.cluster(c.id); known == nil {
		s.clusters = append(s.clusters, c)
	} else if c.position > known.position {
		*known = *c
	}
}

// cluster returns nil if no source has its metadata.
func (s *survey) cluster(id string) *cluster {
	i := slices.IndexFunc(s.clusters, func(c *cluster) bool { return c.id == id })
	if i < 0 {
		return nil
	}
	return s.clusters[i]
}

// servedReplicas leaves out the folders that their own cluster would not serve, and lists the rest by topic name.
func (s *survey) servedReplicas() map[string][]*replica {
	byName := map[string][]*replica{}
	for _, r := range s.replicas {
		if c := s.cluster(r.clusterID); c != nil {
			if why := c.whyNotServed(r); why != "" {
				s.logger.Warn(fmt.Sprintf("leaving out %s: %s. To read it all the same, import it by itself", r.Path, why))
				continue
			}
		}
		byName[r.ID.Topic] = append(byName[r.ID.Topic], r)
	}
	return byName
}
