package replication

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
)

// reconcile moves the local replicas to what an image says, and then publishes it.
func (m *Member) reconcile(image *metadata.Image) error {
	if image.Origin.Replacement != m.View().Origin.Replacement {
		if err := m.takeStage(image); err != nil {
			return err
		}
	}
	old := m.View()
	view := &View{Image: image, Layers: old.Layers, Config: old.Config, local: map[metadata.UUID][]*Partition{}}
	if old.Index == 0 {
		if err := m.setAsideUnassigned(image); err != nil {
			return err
		}
		if err := m.adopt(image); err != nil {
			return err
		}
	}
	if image.Format() > old.Format() {
		raiseFormat(m.options.Folders, image.Format(), m.options.Logger)
	}
	name := strconv.Itoa(int(m.id))
	cluster, own := image.BrokerConfigs[""], image.BrokerConfigs[name]
	newSettings := !maps.Equal(cluster, old.BrokerConfigs[""]) || !maps.Equal(own, old.BrokerConfigs[name])
	if newSettings {
		view.Layers = m.options.Config.Layers(cluster, own)
		view.Config = view.Layers.Broker()
		m.options.Store.SetConfig(view.Config)
	}
	for id, replicas := range old.local { // First, since a new topic may have the name of a deleted one.
		if image.TopicByID(id) == nil {
			m.remove(replicas...)
		}
	}
	// A broker that comes or goes changes no partition that it merely follows, yet matters to all of them.
	revisitAll := newSettings || !maps.Equal(image.Brokers, old.Brokers)
	for _, t := range image.Topics {
		replicas := old.local[t.ID]
		if before := old.TopicByID(t.ID); revisitAll || before != t {
			reconfigure := newSettings || before != nil && !maps.Equal(before.Configs, t.Configs)
			replicas = m.reconcileTopic(view, t, replicas, reconfigure)
		}
		view.local[t.ID] = replicas
	}
	m.publish(view)
	return nil
}

func (m *Member) reconcileTopic(view *View, t *metadata.Topic, old []*Partition, reconfigure bool) []*Partition {
	settings := view.Layers.Topic(t.Configs)
	replicas := make([]*Partition, len(t.Partitions))
	copy(replicas, old)
	for i, state := range t.Partitions {
		p := replicas[i]
		switch {
		case !slices.Contains(state.Replicas, m.id):
			m.remove(p)
			replicas[i] = nil
			continue
		case p == nil:
			l, err := m.options.Store.Log(log.ID{Topic: t.Name, Partition: int32(i), TopicID: t.ID}, settings)
			if err != nil {
				name := fmt.Sprintf("%s-%d", t.Name, i)
				m.options.Logger.Error(fmt.Sprintf("%s is offline on this broker: %v", name, err), "partition", name)
				m.reportUnopened(t, int32(i))
				continue
			}
			if len(state.Replicas) == 1 {
				m.skipLostEnd(l)
			}
			p = newPartition(m, l)
			replicas[i] = p
		case reconfigure:
			p.log.SetConfig(settings)
		}
		if len(state.Replicas) > 1 {
			m.replicating()
		}
		p.update(view.Image, state, t.MinISR)
		m.assignFetcher(p, view.Brokers[state.Leader], state.LeaderEpoch)
	}
	return replicas
}

func (m *Member) remove(replicas ...*Partition) {
	for _, p := range replicas {
		if p == nil {
			continue
		}
		p.retire()
		m.assignFetcher(p, nil, 0)
		if err := m.options.Store.Delete(p.log); err != nil {
			p.logger().Error(fmt.Sprintf("cannot delete %s yet, and will keep trying: %v", p, err))
		}
	}
}

// assignFetcher has a partition fetched from its leader, or from nobody if it has none or leads itself.
func (m *Member) assignFetcher(p *Partition, leader *metadata.Broker, leaderEpoch int32) {
	var next *fetcher
	if leader != nil && leader.ID != m.id {
		next = m.fetchers[leader.ID]
		if next == nil {
			next = newFetcher(m, leader.ID)
			m.fetchers[leader.ID] = next
			m.tasks.Go(next.run)
		}
		next.assign(p, leaderEpoch)
	}
	if p.fetcher != nil && p.fetcher != next {
		p.fetcher.unassign(p)
	}
	p.fetcher = next
}

func (m *Member) publish(view *View) {
	m.view.Store(view)
	for _, f := range m.fetchers {
		f.restartIfChanged()
	}
	m.options.OnView(view)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.applied = view.Index
	m.changed.fire()
}
