package importer

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
)

// maxPartitions keeps a folder with a name like backup-20240101 from becoming millions of partitions.
const maxPartitions = 100_000

// plan is which folder each partition comes from.
type plan struct {
	topics         []*topic // By name.
	sizeBytes      int64
	nextProducerID int64 // The sources' clusters have given out those below it.
	// brokerConfigs are those of a source's broker, and clusterConfigs the defaults for all of its brokers.
	brokerConfigs, clusterConfigs map[string]string
}

type topic struct {
	name       string
	id         metadata.UUID
	partitions int32
	counted    bool // The source's own metadata gave the number of partitions, and the settings.
	configs    map[string]string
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

func makePlan(paths []string, logger *slog.Logger) (*plan, error) {
	s, err := surveyAll(paths, logger)
	if err != nil {
		return nil, err
	}
	p, byName := &plan{nextProducerID: 1}, s.servedReplicas()
	p.brokerConfigs, p.clusterConfigs = s.brokerSettings()
	for _, c := range s.clusters {
		p.nextProducerID = max(p.nextProducerID, c.nextProducerID)
		for name := range c.topics {
			if byName[name] == nil { // A topic has no folder until its first write.
				byName[name] = []*replica{}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		t, err := s.choose(name, byName[name])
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

// choose settles which of the folders with a topic's name are that topic, and takes one for each partition.
func (s *survey) choose(name string, candidates []*replica) (*topic, error) {
	t := &topic{name: name, id: commonestID(candidates)}
	var known *metadata.Topic
	var present []int32
	for _, c := range s.clusters {
		listed := c.topics[name]
		isListed := func(r *replica) bool { return r.ID.TopicID == listed.ID }
		if listed != nil && (t.id == metadata.UUID{} || slices.ContainsFunc(candidates, isListed)) {
			known, present = listed, s.nodes[c.id]
			t.id, t.partitions, t.counted = known.ID, int32(len(known.Partitions)), true
			t.configs = known.Configs
			break
		}
	}
	byIndex := map[int32][]*replica{}
	for _, r := range candidates {
		if id := r.ID.TopicID; id != t.id && id != [16]byte{} {
			s.logger.Warn("leaving out " + r.Path + ": it belongs to another topic of that name; import it by itself")
			continue
		}
		byIndex[r.ID.Partition] = append(byIndex[r.ID.Partition], r)
		t.partitions = max(t.partitions, r.ID.Partition+1)
	}
	for _, index := range slices.Sorted(maps.Keys(byIndex)) {
		source, err := elect(byIndex[index], cmp.Or(known.Partition(index), &metadata.Partition{}), present)
		if err != nil {
			return nil, err
		}
		if source != nil {
			t.sources = append(t.sources, source)
		}
	}
	if t.id == (metadata.UUID{}) {
		t.id = metadata.NewUUID()
	}
	return t, nil
}

func commonestID(replicas []*replica) (commonest metadata.UUID) {
	counts := map[metadata.UUID]int{}
	for _, r := range replicas {
		if id := r.ID.TopicID; id != [16]byte{} {
			counts[id]++
			if counts[id] > counts[commonest] {
				commonest = id
			}
		}
	}
	return commonest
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
