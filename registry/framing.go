package registry

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/registry/schema"
)

// A frame begins with one of these bytes. It stands before the payload, or in a header of the record.
const (
	idMagic   = 0 // A 4-byte id follows.
	guidMagic = 1
)

const idFrameBytes = 5

var errUnframed = errors.New("it does not begin with a schema's id")

// Decoder turns a record's key and value into JSON, or notes why it cannot. A key without a frame needs no reason.
type Decoder func(r *api.Record)

// Decoder knows the schemas that were registered before this call.
func (r *Registry) Decoder(ctx context.Context, topic string) Decoder {
	behind := r.catchUp(ctx)
	decode := func(record *api.Record, part string, data *api.Bytes) (id int32, reason string) {
		if *data == nil {
			return 0, ""
		}
		id, document, err := r.decode(topic+"-"+part, framed(record.Headers, part, *data))
		switch {
		case err == nil:
			*data = document
			return id, ""
		case errors.Is(err, errUnframed) && part == "key":
			return 0, ""
		case errors.Is(err, refusal.ErrNotFound) && behind != nil:
			err = fmt.Errorf("the registry cannot read %s: %w", Topic, behind)
		}
		return 0, err.Error()
	}
	return func(record *api.Record) {
		record.KeySchemaID, record.KeyError = decode(record, "key", &record.Key)
		record.ValueSchemaID, record.ValueError = decode(record, "value", &record.Value)
	}
}

// framed puts a frame from a header before the payload, where the other kind of writer has it.
func framed(headers []api.Header, part string, data []byte) []byte {
	for _, h := range slices.Backward(headers) {
		if h.Key == "__"+part+"_schema_id" {
			return slices.Concat(h.Value, data)
		}
	}
	if len(data) > 0 && data[0] != idMagic {
		return nil
	}
	return data
}

func (r *Registry) decode(subject string, data []byte) (id int32, document []byte, _ error) {
	id, p, payload, err := r.unframe(subject, data)
	if err != nil {
		return 0, nil, err
	}
	err = schema.ErrTooLarge
	if len(payload) <= schema.MaxDecodedBytes {
		document, err = p.Decode(payload)
	}
	if err != nil {
		return 0, nil, fmt.Errorf("it does not fit schema %d: %w", id, err)
	}
	return id, document, nil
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

// Encoder turns JSON into a framed key or value. Null stays null, and what is framed already stays as it is.
type Encoder func(document []byte) ([]byte, error)

// Encoder writes with one version of a subject, or the Latest.
func (r *Registry) Encoder(ctx context.Context, subject string, number int32) (Encoder, error) {
	return View(ctx, r, func(s *State) (Encoder, error) {
		v, err := s.version(s.Unalias(subject), number, Live)
		if err != nil {
			return nil, err
		}
		p, err := s.parseStored(v)
		rule := v.writeRule()
		frame := binary.BigEndian.AppendUint32([]byte{idMagic}, uint32(v.ID))
		return func(document []byte) ([]byte, error) {
			if document == nil || len(document) >= idFrameBytes && document[0] == idMagic {
				return document, nil
			}
			if rule != "" { // It may encrypt a field, or refuse the record.
				return nil, refusal.Invalidf("must pass the rule %q of version %d of %s, and minikafka runs no rules; "+
					"write it with a client's serializer", rule, v.Version, v.Subject)
			}
			payload, err := encode(p, document)
			if err != nil {
				return nil, refusal.Invalidf("does not fit version %d of %s: %v", v.Version, v.Subject, err)
			}
			return slices.Concat(frame, payload), nil
		}, err
	})
}

// encode also takes a string without its quotes, as a key is usually written.
func encode(p *parsed, document []byte) ([]byte, error) {
	payload, err := p.Encode(document)
	if start := bytes.TrimSpace(document); err != nil && !bytes.ContainsAny(start[:min(len(start), 1)], `{["`) {
		if asString, notString := p.Encode(marshal(string(document))); notString == nil {
			return asString, nil
		}
	}
	if err != nil && !json.Valid(document) {
		err = fmt.Errorf("it is not JSON: %w", json.Unmarshal(document, new(any)))
	}
	return payload, err
}

// Encoders are those for a topic's keys and values. A nil one changes nothing.
type Encoders struct{ Key, Value Encoder }

// Encode frames a record's key and value.
func (e Encoders) Encode(r *api.Record) (err error) {
	if e.Key != nil {
		if r.Key, err = e.Key(r.Key); err != nil {
			return fmt.Errorf("the key %w", err)
		}
	}
	if e.Value != nil {
		if r.Value, err = e.Value(r.Value); err != nil {
			return fmt.Errorf("the value %w", err)
		}
	}
	return nil
}
