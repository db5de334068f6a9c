package metadata

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
)

// UUID identifies a topic, a folder, a run or a cluster. Its text is Kafka's: 22 characters of URL-safe base64.
type UUID [16]byte

// NewUUID returns a random id whose text does not begin with a dash, which a command line would take for a flag.
func NewUUID() UUID {
	for {
		var id UUID
		_, _ = rand.Read(id[:]) // It never fails.
		if id.String()[0] != '-' {
			return id
		}
	}
}

func (id UUID) String() string { return base64.RawURLEncoding.EncodeToString(id[:]) }

// MarshalText implements encoding.TextMarshaler.
func (id UUID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *UUID) UnmarshalText(text []byte) error {
	raw, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil || len(raw) != len(id) {
		return fmt.Errorf("%q is not 16 bytes of URL-safe base64", text)
	}
	*id = UUID(raw)
	return nil
}
