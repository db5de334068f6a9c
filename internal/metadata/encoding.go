package metadata

import (
	"encoding/json"
	"errors"
	"fmt"
)

// formatVersion is the first byte of every entry and snapshot. JSON follows it.
const formatVersion = 1

// Encode returns the bytes of a Raft entry.
func (c Change) Encode() ([]byte, error) { return encode(c) }

// DecodeChange reads a Raft entry.
func DecodeChange(data []byte) (Change, error) { return decode[Change](data) }

// Encode returns the bytes of a snapshot.
func (im *Image) Encode() ([]byte, error) { return encode(*im) }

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
		if t == nil || t.Name != name || im.topicsByID[t.ID] != nil {
			return nil, fmt.Errorf("metadata snapshot: topic %q is damaged", name)
		}
		im.topicsByID[t.ID] = t
	}
	return &im, nil
}

func encode[T Change | Image](v T) ([]byte, error) {
	text, err := json.Marshal(v)
	return append([]byte{formatVersion}, text...), err
}

func decode[T Change | Image](data []byte) (v T, err error) {
	if len(data) == 0 {
		return v, errors.New("metadata is empty")
	}
	if data[0] != formatVersion {
		return v, fmt.Errorf("metadata has format %d, and this minikafka reads format %d; use a newer minikafka",
			data[0], formatVersion)
	}
	if err := json.Unmarshal(data[1:], &v); err != nil {
		return v, fmt.Errorf("metadata is damaged: %w", err)
	}
	return v, nil
}
