package metadata

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// The first byte of every entry and snapshot is the oldest format that can hold it. JSON follows, of which an older
// reader would skip the fields that it does not know.
const (
	firstFormat  = 1
	quotasFormat = 2
	newestFormat = quotasFormat
)

// Format is the oldest format version that can hold the change.
func (c Change) Format() int {
	if slices.ContainsFunc(c.Edits, func(e Edit) bool { return e.Quota != nil }) {
		return quotasFormat
	}
	return firstFormat
}

// Format is the oldest format version that can hold the image.
func (im *Image) Format() int {
	if len(im.Quotas) > 0 {
		return quotasFormat
	}
	return firstFormat
}

// Encode returns the bytes of a Raft entry.
func (c Change) Encode() ([]byte, error) { return encode(c.Format(), c) }

// DecodeChange reads a Raft entry.
func DecodeChange(data []byte) (Change, error) {
	c, err := decode[Change](data)
	if err != nil {
		return Change{}, err
	}
	for i, e := range c.Edits {
		if e.Topic != nil && !e.Topic.isValid() || e.Partition != nil && !e.Partition.isValid() {
			return Change{}, fmt.Errorf("metadata entry: edit %d is damaged", i)
		}
	}
	return c, nil
}

// Encode returns the bytes of a snapshot.
func (im *Image) Encode() ([]byte, error) { return encode(im.Format(), *im) }

// DecodeImage reads a snapshot.
func DecodeImage(data []byte) (*Image, error) {
	im, err := decode[Image](data)
	if err != nil {
		return nil, err
	}
	for id, b := range im.Brokers {
		if b == nil || b.ID != id {
			return nil, fmt.Errorf("metadata snapshot: broker %d is damaged", id)
		}
	}
	im.topicsByID = make(map[UUID]*Topic, len(im.Topics))
	for name, t := range im.Topics {
		if t == nil || t.Name != name || !t.isValid() || im.topicsByID[t.ID] != nil {
			return nil, fmt.Errorf("metadata snapshot: topic %q is damaged", name)
		}
		im.topicsByID[t.ID] = t
	}
	return &im, nil
}

// isValid checks what all users of an image take for granted. The name becomes that of a folder.
func (t *Topic) isValid() bool {
	return CheckTopicName(t.Name) == nil && len(t.Partitions) > 0 &&
		!slices.ContainsFunc(t.Partitions, func(p Partition) bool { return !p.isValid() })
}

// isValid reports that the partition has a replica, and will still have one after its reassignment.
func (p *Partition) isValid() bool {
	return slices.ContainsFunc(p.Replicas, func(id int32) bool { return !slices.Contains(p.Removing, id) })
}

func encode[T Change | Image](format int, v T) ([]byte, error) {
	text, err := json.Marshal(v)
	return append([]byte{byte(format)}, text...), err
}

func decode[T Change | Image](data []byte) (v T, err error) {
	if len(data) == 0 {
		return v, errors.New("metadata is empty")
	}
	if data[0] < firstFormat || data[0] > newestFormat {
		return v, fmt.Errorf("metadata has format %d, and this minikafka reads up to format %d; use a newer minikafka",
			data[0], newestFormat)
	}
	if err := json.Unmarshal(data[1:], &v); err != nil {
		return v, fmt.Errorf("metadata is damaged: %w", err)
	}
	return v, nil
}
