package metadata

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Draft is a private copy of an image that remembers its edits. Reads through it see them.
// It copies only what is edited, and each part only once.
type Draft struct {
	*Image
	change      Change
	ownsTopics  bool
	ownedTopics map[UUID]bool
}

// Draft starts a change to this image.
func (im *Image) Draft() *Draft {
	next := *im
	return &Draft{Image: &next, change: Change{Base: im.Index}, ownedTopics: map[UUID]bool{}}
}

// Change is the edits so far.
func (d *Draft) Change() Change { return d.change }

// Edit makes one edit. The draft keeps what the edit points at. An edit that does not fit is the caller's bug.
func (d *Draft) Edit(e Edit) {
	if err := d.apply(e); err != nil {
		panic(fmt.Sprintf("metadata: edit %+v: %v", e, err))
	}
	d.change.Edits = append(d.change.Edits, e)
}

func (d *Draft) apply(e Edit) error {
	switch {
	case e.ClusterID != "":
		d.ClusterID = e.ClusterID
	case e.Broker != nil:
		d.Brokers = with(d.Brokers, e.Broker.ID, e.Broker, true)
	case e.RemoveBroker != nil:
		d.Brokers = with(d.Brokers, *e.RemoveBroker, nil, false)
	case e.Topic != nil:
		return d.addTopic(e.Topic)
	case e.RemoveTopic != nil:
		return d.removeTopic(*e.RemoveTopic)
	case e.TopicSettings != nil:
		return d.setTopicSettings(e.TopicSettings)
	case e.Partition != nil:
		return d.setPartition(e.Partition)
	case e.BrokerConfigs != nil:
		c := e.BrokerConfigs
		d.BrokerConfigs = with(d.BrokerConfigs, c.Name, c.Values, len(c.Values) > 0)
	case e.GroupConfigs != nil:
		c := e.GroupConfigs
		d.GroupConfigs = with(d.GroupConfigs, c.Name, c.Values, len(c.Values) > 0)
	case e.NextProducerID != 0:
		d.NextProducerID = e.NextProducerID
	case e.AddACL != nil:
		d.ACLs = append(slices.Clip(d.ACLs), *e.AddACL)
	case e.RemoveACL != nil:
		d.ACLs = slices.DeleteFunc(slices.Clone(d.ACLs), func(a ACL) bool { return a == *e.RemoveACL })
	case e.User != nil:
		d.Users = with(d.Users, e.User.Name, e.User.Credentials, len(e.User.Credentials) > 0)
	default:
		return errors.New("the edit is empty")
	}
	return nil
}

// with returns a copy of m in which key is set, or absent.
func with[K comparable, V any](m map[K]V, key K, value V, present bool) map[K]V {
	m = cloneOrMake(m)
	if present {
		m[key] = value
	} else {
		delete(m, key)
	}
	return m
}

func cloneOrMake[K comparable, V any](m map[K]V) map[K]V {
	if m == nil {
		return map[K]V{}
	}
	return maps.Clone(m)
}

func (d *Draft) ownTopicMaps() {
	if !d.ownsTopics {
		d.Topics, d.topicsByID, d.ownsTopics = cloneOrMake(d.Topics), cloneOrMake(d.topicsByID), true
	}
}

func (d *Draft) addTopic(t *Topic) error {
	if d.Topics[t.Name] != nil || d.topicsByID[t.ID] != nil {
		return fmt.Errorf("topic %q with id %s exists already", t.Name, t.ID)
	}
	d.ownTopicMaps()
	d.Topics[t.Name], d.topicsByID[t.ID] = t, t
	return nil
}

func (d *Draft) removeTopic(id UUID) error {
	t := d.topicsByID[id]
	if t == nil {
		return fmt.Errorf("no topic has the id %s", id)
	}
	d.ownTopicMaps()
	delete(d.Topics, t.Name)
	delete(d.topicsByID, id)
	delete(d.ownedTopics, id)
	return nil
}

// ownTopic returns a copy of a topic that this draft may write to.
func (d *Draft) ownTopic(id UUID) (*Topic, error) {
	t := d.topicsByID[id]
	if t == nil {
		return nil, fmt.Errorf("no topic has the id %s", id)
	}
	if !d.ownedTopics[id] {
		d.ownTopicMaps()
		own := *t
		own.Partitions = slices.Clone(t.Partitions)
		t = &own
		d.Topics[t.Name], d.topicsByID[id], d.ownedTopics[id] = t, t, true
	}
	return t, nil
}

func (d *Draft) setTopicSettings(s *TopicSettings) error {
	t, err := d.ownTopic(s.Topic)
	if err == nil {
		t.Configs, t.MinISR = s.Configs, s.MinISR
	}
	return err
}

func (d *Draft) setPartition(e *PartitionEdit) error {
	t, err := d.ownTopic(e.Topic)
	switch {
	case err != nil:
		return err
	case int(e.Index) == len(t.Partitions):
		t.Partitions = append(t.Partitions, e.Partition)
	case t.Partition(e.Index) != nil:
		t.Partitions[e.Index] = e.Partition
	default:
		return fmt.Errorf("topic %q has no partition %d", t.Name, e.Index)
	}
	return nil
}
