package registry

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/registry/schema/protobuf"
)

// Encoder turns JSON into a framed key or value, with one version of a schema.
type Encoder struct {
	version   *version
	parsed    *parsed
	writeRule string
}

// Encoder writes with one version of a subject, or the Latest.
func (r *Registry) Encoder(ctx context.Context, subject string, number int32) (*Encoder, error) {
	return View(ctx, r, func(s *State) (*Encoder, error) {
		v, err := s.version(s.Unalias(subject), number, Live)
		if err != nil {
			return nil, err
		}
		return s.encoder(v)
	})
}

func (s *State) encoder(v *version) (*Encoder, error) {
	p, err := s.parseStored(v)
	return &Encoder{v, p, v.writeRule()}, err
}

// wanted is what a write says of the schema for its keys, or for its values.
type wanted struct {
	usual   string // TOPIC-key or TOPIC-value.
	subject string // The one that the caller chose, if any.
	isJSON  bool   // Then the usual subject serves, if it is registered.
}

// encoderFor picks the schema for a record that names an id, or 0. It gives nil if the record is to stay as it is.
// An id may come from another registry, so beside a chosen subject it only picks among that subject's versions.
func (s *State) encoderFor(w wanted, id int32) (*Encoder, error) {
	if w.subject != "" {
		subject := s.Unalias(JoinSubject("", w.subject))
		v, err := s.version(subject, Latest, Live)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(s.subjects[subject], func(v *version) bool { return v.ID == id }); i >= 0 && id != 0 {
			v = s.subjects[subject][i]
		}
		return s.encoder(v)
	}
	if id != 0 {
		holders, err := s.holders(id, w.usual)
		if err != nil {
			return nil, NoSchema.Errorf("it was decoded with schema %d, which this registry lacks; "+
				"register that schema, and give its subject with --subject or --key-subject", id)
		}
		return s.encoder(holders[0])
	}
	if v := s.latest(s.Unalias(w.usual), Live); v != nil && w.isJSON {
		return s.encoder(v)
	}
	return nil, nil //nolint:nilnil // No encoder is needed.
}

// Encoders are those for a topic's keys and values. A nil one changes nothing.
type Encoders struct{ Key, Value *Encoder }

// Encode frames a record's key and value. Null stays null, and what is framed already stays as it is.
func (e Encoders) Encode(r *api.Record) error {
	if err := e.Key.encode(r, keyOf(r)); err != nil {
		return fmt.Errorf("the key %w", err)
	}
	if err := e.Value.encode(r, valueOf(r)); err != nil {
		return fmt.Errorf("the value %w", err)
	}
	return nil
}

func (e *Encoder) encode(r *api.Record, p part) error {
	document, id, message := *p.data, *p.schemaID, *p.message
	*p.schemaID, *p.message = 0, "" // It is JSON no longer.
	switch {
	case document == nil, len(document) >= idFrameBytes && document[0] == idMagic:
		return nil
	case e == nil && id != 0:
		return refusal.Invalidf("was decoded with schema %d, and there is no schema to encode it with", id)
	case e == nil && message != "":
		return refusal.Invalidf("is to be the message %.100q, and no subject says of which schema", message)
	case e == nil, id == 0 && e.isFramedInHeader(r.Headers, p):
		return nil
	case e.writeRule != "": // It may encrypt a field, or refuse the record.
		return refusal.Invalidf("must pass the rule %q of version %d of %s, and minikafka runs no rules; "+
			"write it with a client's serializer", e.writeRule, e.version.Version, e.version.Subject)
	}
	payload, err := e.parsed.encode(document, message)
	if other := otherReading(document, id != 0); err != nil && other != nil {
		if otherPayload, otherErr := e.parsed.encode(other, message); otherErr == nil {
			payload, err = otherPayload, nil
		}
	}
	if err != nil {
		return refusal.Invalidf("does not fit version %d of %s: %v", e.version.Version, e.version.Subject, err)
	}
	e.frame(r, p, payload)
	return nil
}

// isFramedInHeader reports whether a part is a binary payload of this schema already, as in an undecoded dump.
// The header alone does not tell, since other tools keep it beside a value that they have decoded.
func (e *Encoder) isFramedInHeader(headers []api.Header, p part) bool {
	if e.version.Type == JSON || p.frameHeader(headers) < 0 {
		return false
	}
	frameBytes := idFrameBytes
	switch f := frameOf(headers, p); {
	case f == Frame{}:
		return false
	case f.ID == 0:
		frameBytes = 1 + len(f.GUID)
	}
	_, _, err := e.parsed.decode(framed(headers, p)[frameBytes:])
	return err == nil
}

func (p *parsed) encode(document []byte, message string) ([]byte, error) {
	file, isProtobuf := p.Schema.(*protobuf.Schema)
	switch {
	case p.unusable() != nil:
		return nil, fmt.Errorf("that schema is faulty: %w", p.unusable())
	case !utf8.Valid(document):
		return nil, errors.New("it is not UTF-8; save it as UTF-8")
	case !json.Valid(document):
		return nil, fmt.Errorf("it is not JSON: %w", json.Unmarshal(document, new(json.RawMessage)))
	case isProtobuf:
		return file.EncodeMessage(document, message)
	case message != "":
		return nil, fmt.Errorf("it is to be the message %.100q, and only Protobuf has messages", message)
	}
	return p.Encode(document)
}

// otherReading is what a document may stand for if it does not fit as it is, or nil. A key is usually typed without
// its quotes, and some dumps hold a decoded document in a string.
func otherReading(document []byte, wasDecoded bool) []byte {
	var held api.Bytes
	start := bytes.TrimSpace(document)
	switch {
	case wasDecoded && json.Unmarshal(document, &held) == nil:
		return held
	case !bytes.ContainsAny(start[:min(len(start), 1)], `{["`) && utf8.Valid(document):
		return marshal(string(document))
	}
	return nil
}

// frame names the schema before the payload or, if the record came with its frame in a header, in that header.
func (e *Encoder) frame(r *api.Record, p part, payload []byte) {
	frame := binary.BigEndian.AppendUint32([]byte{idMagic}, uint32(e.version.ID))
	i := p.frameHeader(r.Headers)
	if i < 0 {
		*p.data = slices.Concat(frame, payload)
		return
	}
	if !bytes.HasPrefix(r.Headers[i].Value, []byte{idMagic}) {
		frame = append([]byte{guidMagic}, e.version.guid[:]...)
	}
	if e.version.Type == Protobuf { // The path of the message belongs to the frame.
		size := protobuf.PathBytes(payload)
		frame, payload = append(frame, payload[:size]...), payload[size:]
	}
	r.Headers = slices.Clone(r.Headers) // They are the caller's.
	r.Headers[i].Value = frame
	*p.data = append(api.Bytes{}, payload...) // An empty payload is no tombstone.
}
