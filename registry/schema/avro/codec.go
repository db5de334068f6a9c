package avro

import (
	codec "github.com/twmb/avro"
)

// newCodec does without the logical types if the library refuses one that Java would pass over.
func (s *Schema) newCodec() (*codec.Schema, error) {
	checked := codec.WithLaxNames(func(string) error { return nil })
	if c, err := codec.Parse(s.Inlined(), checked); err == nil {
		return c, nil
	}
	return codec.Parse(s.print(printer{bare: true}), checked)
}

// Decode prints a union's value without the name of its branch.
func (s *Schema) Decode(payload []byte) ([]byte, error) {
	c, err := s.codec()
	if err != nil {
		return nil, err
	}
	if s.root.kind == "bytes" { // Serializers write these bare, with no length.
		return c.EncodeJSON(payload)
	}
	if err := measure(s.root, payload); err != nil {
		return nil, err
	}
	var value any
	if _, err := c.Decode(payload, &value, codec.TaggedUnions()); err != nil {
		return nil, err
	}
	return c.EncodeJSON(value)
}

// Encode takes a union's value with or without the name of its branch, and fills in defaults.
func (s *Schema) Encode(document []byte) ([]byte, error) {
	c, err := s.codec()
	if err != nil {
		return nil, err
	}
	var value any
	if err := c.DecodeJSON(document, &value, codec.RejectUnknownKeys(), codec.TaggedUnions()); err != nil {
		return nil, err
	}
	if bare, ok := value.([]byte); ok && s.root.kind == "bytes" {
		return bare, nil
	}
	return c.Encode(value)
}
