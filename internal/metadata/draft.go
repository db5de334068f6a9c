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
	ownedTopics map[UUID]bool

	ownsTopics, ownsBrokers, ownsBrokerConfigs, ownsGroupConfigs, ownsUsers, ownsQuotas, ownsDeleted bool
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

// SetOrigin notes where the contents that the edits bring came from.
func (d *Draft) SetOrigin(o Origin) {
	d.Origin = o
	d.change.Origin = &o
}

func (d *Draft) apply(e Edit) error {
	switch {
	case e.ClusterID != "":
		d.ClusterID = e.ClusterID
	case e.Broker != nil:
		put(&d.Brokers, &d.ownsBrokers, e.Broker.ID, e.Broker, true)
	case e.RemoveBroker != nil:
		put(&d.Brokers, &d.ownsBrokers, *e.RemoveBroker, nil, false)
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
		put(&d.BrokerConfigs, &d.ownsBrokerConfigs, c.Name, c.Values, len(c.Values) > 0)
	case e.GroupConfigs != nil:
		c := e.GroupConfigs
		put(&d.GroupConfigs, &d.ownsGroupConfigs, c.Name, c.Values, len(c.Values) > 0)
	case e.NextProducerID != 0:
		d.NextProducerID = e.NextProducerID
	case len(e.AddACLs) > 0:
		d.ACLs = slices.Concat(d.ACLs, e.AddACLs)
	case len(e.RemoveACLs) > 0:
		d.removeACLs(e.RemoveACLs)
	case e.User != nil:
		put(&d.Users, &d.ownsUsers, e.User.Name, e.User.Credentials, len(e.User.Credentials) > 0)
	case e.Quota != nil:
		put(&d.Quotas, &d.ownsQuotas, e.Quota.Entity, e.Quota.Values, len(e.Quota.Values) > 0)
	default:
		return errors.New("the edit is empty")
	}
	return nil
}

// put sets or removes a key, in a map that it first copies unless the draft owns it already.
func put[K comparable, V any](m *map[K]V, owned *bool, key K, value V, present bool) {
	if !*owned {
		*m, *owned = cloneOrMake(*m), true
	}
	if present {
		(*m)[key] = value
	} else {
		delete(*m, key)
	}
}

func (d *Draft) removeACLs(acls []ACL) {
	unwanted := make(map[ACL]bool, len(acls))
	for _, a := range acls {
		unwanted[a] = true
	}
	d.ACLs = slices.DeleteFunc(slices.Clone(d.ACLs), func(a ACL) bool { return unwanted[a] })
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
	if t.Restored != 0 { // Or the next start would take its folders for those of a deleted topic.
		d.ownDeleted()
		d.DeletedTopics = slices.DeleteFunc(d.DeletedTopics, func(deleted DeletedTopic) bool { return deleted.ID == t.ID })
	}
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
	d.ownDeleted()
	d.DeletedTopics = append(d.DeletedTopics[max(0, len(d.DeletedTopics)+1-maxDeletedTopics):], DeletedTopic{t.Name, id})
	return nil
}

func (d *Draft) ownDeleted() {
	if !d.ownsDeleted {
		d.DeletedTopics, d.ownsDeleted = slices.Clone(d.DeletedTopics), true
	}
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
	if err != nil {
		return err
	}
	t.Configs, t.MinISR = s.Configs, s.MinISR
	if s.HasFixtures != nil {
		t.HasFixtures = *s.HasFixtures
	}
	return nil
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
