package registry

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/avro"
	"github.com/minikafka/minikafka/registry/schema/protobuf"
)

// A frame begins with one of these bytes. It stands before the payload, or in a header of the record.
const (
	idMagic   = 0 // A 4-byte id follows.
	guidMagic = 1
)

const idFrameBytes = 5

var errUnframed = errors.New("it does not begin with a schema's id")

// part is a record's key or its value.
type part struct {
	name     string
	data     *api.Bytes
	schemaID *int32
	message  *string
}

func keyOf(r *api.Record) part   { return part{"key", &r.Key, &r.KeySchemaID, &r.KeyMessage} }
func valueOf(r *api.Record) part { return part{"value", &r.Value, &r.ValueSchemaID, &r.ValueMessage} }

// frameHeader is the index of the header that holds the part's frame, or -1.
func (p part) frameHeader(headers []api.Header) int {
	for i, h := range slices.Backward(headers) {
		if h.Key == "__"+p.name+"_schema_id" {
			return i
		}
	}
	return -1
}

// Decoder turns a record's key and value into JSON, or notes why it cannot. A key without a frame needs no reason.
type Decoder func(r *api.Record)

// Decoder knows the schemas that were registered before this call.
func (r *Registry) Decoder(ctx context.Context, topic string) Decoder {
	behind := r.catchUp(ctx)
	keySubject, valueSubject := topic+"-key", topic+"-value"
	decode := func(subject string, p part, headers []api.Header) (reason string) {
		if *p.data == nil {
			return ""
		}
		err := r.decode(subject, p, framed(headers, p))
		switch {
		case err == nil, errors.Is(err, errUnframed) && p.name == "key":
			return ""
		case errors.Is(err, refusal.ErrNotFound) && behind != nil:
			err = fmt.Errorf("the registry cannot read %s: %w", Topic, behind)
		}
		return err.Error()
	}
	return func(record *api.Record) {
		record.KeyError = decode(keySubject, keyOf(record), record.Headers)
		record.ValueError = decode(valueSubject, valueOf(record), record.Headers)
	}
}

// Frame is how a key or a value names its schema: by an id, by a GUID, or not at all.
type Frame struct {
	ID   int32
	GUID GUID
}

// FramesOf reads those of a record that is not decoded.
func FramesOf(r *api.Record) (key, value Frame) {
	return frameOf(r.Headers, keyOf(r)), frameOf(r.Headers, valueOf(r))
}

func frameOf(headers []api.Header, p part) (f Frame) {
	switch data := framed(headers, p); {
	case *p.data == nil:
	case len(data) >= idFrameBytes && data[0] == idMagic:
		f.ID = int32(binary.BigEndian.Uint32(data[1:]))
	case len(data) > len(f.GUID) && data[0] == guidMagic:
		f.GUID = GUID(data[1:])
	}
	return f
}

// framed puts a frame from a header before the payload, where the other kind of writer has it.
func framed(headers []api.Header, p part) []byte {
	data := *p.data
	if i := p.frameHeader(headers); i >= 0 {
		return slices.Concat(headers[i].Value, data)
	}
	if len(data) > 0 && data[0] != idMagic {
		return nil
	}
	return data
}

// decode changes the part only if it succeeds.
func (r *Registry) decode(subject string, into part, data []byte) error {
	id, p, payload, err := r.unframe(subject, data)
	if err != nil {
		return err
	}
	document, message, err := p.decode(payload)
	if err != nil {
		return fmt.Errorf("it does not fit schema %d: %w", id, err)
	}
	*into.data, *into.schemaID, *into.message = document, id, message
	return nil
}

func (p *parsed) decode(payload []byte) (document []byte, message string, err error) {
	if len(payload) > schema.MaxDecodedBytes {
		return nil, "", schema.ErrTooLarge
	}
	if file, ok := p.Schema.(*protobuf.Schema); ok {
		return file.DecodeMessage(payload)
	}
	document, err = p.Decode(payload)
	return document, "", err
}

func (r *Registry) unframe(subject string, data []byte) (id int32, _ *parsed, payload []byte, _ error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	s := r.at.state
	if s == nil {
		s = newState(r.level)
	}
	var holders []*version
	var name any
	switch end := 1 + len(GUID{}); {
	case len(data) >= idFrameBytes && data[0] == idMagic:
		id = int32(binary.BigEndian.Uint32(data[1:]))
		holders, _ = s.holders(id, subject)
		name, payload = id, data[idFrameBytes:]
	case len(data) >= end && data[0] == guidMagic:
		holders, name, payload = s.byGUID[GUID(data[1:end])], GUID(data[1:end]), data[end:]
	default:
		return 0, nil, nil, errUnframed
	}
	if holders == nil {
		return 0, nil, nil, NoSchema.Errorf("the registry has no schema %v", name)
	}
	p, err := s.parseStored(holders[0])
	return holders[0].ID, p, payload, err
}

// Dates spells out the first dates and times in a key or a value that a Decoder has turned into JSON with an Avro
// schema. The subject says in which context the id counts.
func (r *Registry) Dates(subject string, id int32, document []byte, most int) []string {
	_, p, _, err := r.unframe(subject, binary.BigEndian.AppendUint32([]byte{idMagic}, uint32(id)))
	if err != nil {
		return nil
	}
	if s, isAvro := p.Schema.(*avro.Schema); isAvro {
		return s.Dates(document, most)
	}
	return nil
}
