package protocol

import (
	"encoding/json"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The keys of the requests that only minikafka's nodes send to each other. They are never advertised. Travelling as
// Kafka requests, they pass the same TLS, SASL and access checks as any other.
const (
	KeyControl kmsg.Key = 20000 // A broker or a voter asks a voter.
	KeyRaft    kmsg.Key = 20001 // Once answered, the connection belongs to Raft.
	KeyReport  kmsg.Key = 20002 // A node asks a broker about its logs.
)

// Private is a request or response between nodes. Its body is JSON.
type Private struct {
	API  kmsg.Key
	Body json.RawMessage
}

// Key implements kmsg.Request and kmsg.Response, as do the methods that follow.
func (p *Private) Key() int16 { return p.API.Int16() }

// MaxVersion is 0: JSON grows by fields, not by versions.
func (*Private) MaxVersion() int16 { return 0 }

// SetVersion does nothing.
func (*Private) SetVersion(int16) {}

// GetVersion is 0.
func (*Private) GetVersion() int16 { return 0 }

// IsFlexible is false.
func (*Private) IsFlexible() bool { return false }

// AppendTo appends the body.
func (p *Private) AppendTo(dst []byte) []byte { return append(dst, p.Body...) }

// ReadFrom copies the body.
func (p *Private) ReadFrom(src []byte) error {
	p.Body = slices.Clone(src)
	return nil
}

// ResponseKind is an empty message of the same key.
func (p *Private) ResponseKind() kmsg.Response { return &Private{API: p.API} }

// RequestKind is an empty message of the same key.
func (p *Private) RequestKind() kmsg.Request { return &Private{API: p.API} }
