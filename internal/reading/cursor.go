package reading

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/protocol/record"
)

// cursor is how far a Reader has come in each partition of a topic.
type cursor struct {
	begun   bool // The selection's start has been turned into the fields below.
	topic   metadata.UUID
	sinceMs int64                   // Records stamped before this are left out.
	next    map[int32]record.Offset // A partition that is missing is read from its start.
}

// String is the topic's id, sinceMs, and then each partition's distance from the one before and its offset, as varints.
func (c *cursor) String() string {
	if !c.begun {
		return ""
	}
	data, previous := binary.AppendVarint(slices.Clone(c.topic[:]), c.sinceMs), int32(0)
	for _, index := range slices.Sorted(maps.Keys(c.next)) {
		if c.next[index] > 0 {
			data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(index-previous)), uint64(c.next[index]))
			previous = index
		}
	}
	return base64.RawURLEncoding.EncodeToString(data)
}

func parseCursor(text string) (cursor, error) {
	c := cursor{begun: text != "", sinceMs: math.MinInt64, next: map[int32]record.Offset{}}
	if !c.begun {
		return c, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	rest := bytes.NewReader(data)
	if err == nil {
		_, err = io.ReadFull(rest, c.topic[:])
	}
	if err == nil {
		c.sinceMs, err = binary.ReadVarint(rest)
	}
	for index := int32(0); err == nil && rest.Len() > 0; {
		distance, first := binary.ReadUvarint(rest)
		offset, second := binary.ReadUvarint(rest)
		index += int32(distance)
		c.next[index], err = record.Offset(offset&math.MaxInt64), cmp.Or(first, second)
	}
	if err != nil {
		return c, refusal.Invalidf("%.40q is not a cursor; give the next or the resume of an earlier answer", text)
	}
	return c, nil
}

// ContentID tells a topic from every other that had its name: a deleted one, or itself before a snapshot was loaded.
func ContentID(t *metadata.Topic) metadata.UUID {
	id := t.ID
	binary.BigEndian.PutUint64(id[:], binary.BigEndian.Uint64(id[:])^t.Restored)
	return id
}
