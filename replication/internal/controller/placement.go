package controller

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// placer lays out the new partitions of one request.
type placer struct {
	d            *Decision
	live, fenced []*metadata.Broker

	total int // Partitions in the cluster. It also picks the next leader, so that small topics take turns.
	added int
	most  int
}

func (d *Decision) newPlacer(settings *config.Broker) *placer {
	p := &placer{d: d, most: settings.MaxPartitions}
	for _, t := range d.Topics {
		p.total += len(t.Partitions)
	}
	for _, b := range alternateRacks(d.SortedBrokers()) {
		if b.Fenced {
			p.fenced = append(p.fenced, b)
		} else {
			p.live = append(p.live, b)
		}
	}
	return p
}

// alternateRacks orders brokers so that neighbours are in different racks where they can be.
func alternateRacks(brokers []*metadata.Broker) []*metadata.Broker {
	seen, round := map[string]int{}, map[int32]int{}
	for _, b := range brokers {
		round[b.ID] = seen[b.Rack]
		seen[b.Rack]++
	}
	slices.SortStableFunc(brokers, func(a, b *metadata.Broker) int { return cmp.Compare(round[a.ID], round[b.ID]) })
	return brokers
}

// checkRoom comes before anything is allocated, so that two billion partitions are refused at once.
func (p *placer) checkRoom(count int) error {
	if count > maxItemsPerRequest-p.added {
		return errTooMany("partitions")
	}
	if count > p.most-p.total {
		return protocol.Errorf(kerr.PolicyViolation, "the cluster has %d partitions, and %d more would pass "+
			"minikafka.max.partitions=%d", p.total, count, p.most)
	}
	return nil
}

// spread places partitions by itself.
func (p *placer) spread(count, replicationFactor int) ([]metadata.Partition, error) {
	if err := p.checkRoom(count); err != nil {
		return nil, err
	}
	const unable = "Unable to replicate the partition %d time(s): "
	if registered := len(p.live) + len(p.fenced); replicationFactor > registered {
		return nil, protocol.Errorf(kerr.InvalidReplicationFactor, unable+"only %d broker(s) are registered. "+
			"Lower the replication factor, or start a cluster with: minikafka --brokers %[1]d", replicationFactor, registered)
	}
	if len(p.live) == 0 {
		return nil, protocol.Errorf(kerr.InvalidReplicationFactor, unable+"all brokers are fenced", replicationFactor)
	}
	assignments := make([][]int32, count)
	for i := range assignments {
		assignments[i] = p.replicasFor(p.total+i, replicationFactor)
	}
	return p.assign(assignments, replicationFactor)
}

// replicasFor deals leaders round the live brokers. Each round shifts the followers, so that a dead broker's
// partitions fail over to different brokers. Racks without a replica come first, and fenced brokers last.
func (p *placer) replicasFor(position, replicationFactor int) []int32 {
	n := len(p.live)
	candidates := []*metadata.Broker{p.live[position%n]}
	for i := range n - 1 {
		candidates = append(candidates, p.live[(position+1+(position/n+i)%(n-1))%n])
	}
	candidates = append(alternateRacks(candidates), p.fenced...)
	replicas := make([]int32, replicationFactor)
	for i := range replicas {
		replicas[i] = candidates[i].ID
	}
	return replicas
}

// assign turns lists of replicas into partitions. The live replicas are in sync, as all their logs are empty.
func (p *placer) assign(assignments [][]int32, replicationFactor int) ([]metadata.Partition, error) {
	if err := p.checkRoom(len(assignments)); err != nil {
		return nil, err
	}
	partitions := make([]metadata.Partition, len(assignments))
	for i, replicas := range assignments {
		if err := p.d.checkAssignment(replicas); err != nil {
			return nil, err
		}
		if len(replicas) != replicationFactor {
			return nil, protocol.Errorf(kerr.InvalidReplicaAssignment,
				"the assignment %v has %d replica(s), and other partitions have %d", replicas, len(replicas), replicationFactor)
		}
		isr := slices.DeleteFunc(slices.Clone(replicas), func(id int32) bool { return !p.d.IsLive(id) })
		if len(isr) == 0 {
			return nil, protocol.Errorf(kerr.InvalidReplicaAssignment, "all brokers of the assignment %v are fenced", replicas)
		}
		partitions[i] = metadata.Partition{Replicas: replicas, ISR: isr, Leader: isr[0]}
	}
	p.total, p.added = p.total+len(partitions), p.added+len(partitions)
	return partitions, nil
}
