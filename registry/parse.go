package registry

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/avro"
	"github.com/minikafka/minikafka/registry/schema/jsonschema"
	"github.com/minikafka/minikafka/registry/schema/protobuf"
)

// The types of schema.
const (
	Avro     = "AVRO"
	JSON     = "JSON"
	Protobuf = "PROTOBUF"
)

// The limits on references, which docs/reference/limits.md lists.
const (
	maxReferences     = 1000 // Of one schema, with those of its references.
	maxReferenceDepth = 100
	maxReferredBytes  = 16 << 20
)

// parsed is a schema that is ready for use.
type parsed struct {
	schema.Schema
	normalized func() string
	flaw       *schema.FlawError // Only an imported or a stored schema may have one.
}

// unusable says why the schema can neither be compared nor encode a record, or is nil.
func (p *parsed) unusable() error {
	if p.flaw == nil || p.flaw.Usable {
		return nil
	}
	return p.flaw
}

func parserOf(schemaType string) func(string, []schema.Import) (schema.Schema, error) {
	switch schemaType {
	case Avro:
		return avro.Parse
	case JSON:
		return jsonschema.Parse
	case Protobuf:
		return protobuf.Parse
	}
	return nil
}

// Parse reads a schema of one of the three types, outside of any registry.
func Parse(schemaType, text string, imports []schema.Import) (schema.Schema, error) {
	parser := parserOf(schemaType)
	if parser == nil {
		return nil, fmt.Errorf("there is no schema type %.40q; choose from AVRO, JSON, PROTOBUF", schemaType)
	}
	if err := (&Schema{Text: text}).checkSize(); err != nil {
		return nil, err
	}
	return parser(text, imports)
}

// resolver parses a schema and all that it refers to.
type resolver struct {
	*State
	path []*version // Those that wait for the one being parsed.
}

func (s *State) parse(of *Schema) (*parsed, error) {
	if err := s.checkReferences(of); err != nil {
		return nil, err
	}
	return resolver{State: s}.parse(of)
}

// checkReferences counts each schema once, however many ways lead to it.
func (s *State) checkReferences(of *Schema) error {
	seen, sizeBytes := map[versionKey]bool{}, 0
	for depth, level := 0, []*Schema{of}; len(level) > 0; depth++ {
		var next []*Schema
		for _, referrer := range level {
			for _, r := range referrer.References {
				target := targetOf(referrer.Subject, r)
				if v := s.find(target); v != nil && !seen[target] {
					seen[target], sizeBytes, next = true, sizeBytes+len(v.Text), append(next, &v.Schema)
				}
			}
		}
		if max(len(seen), len(of.References)) > maxReferences || depth > maxReferenceDepth || sizeBytes > maxReferredBytes {
			return fmt.Errorf("a schema may refer to %d others, of %d bytes in all, through at most %d steps",
				maxReferences, maxReferredBytes, maxReferenceDepth)
		}
		level = next
	}
	return nil
}

func (r resolver) parse(of *Schema) (*parsed, error) {
	parser := parserOf(of.Type)
	switch {
	case parser == nil:
		return nil, fmt.Errorf("there is no schema type %.40q; choose from AVRO, JSON, PROTOBUF", of.Type)
	case strings.TrimSpace(of.Text) == "":
		return nil, errors.New("the schema is empty")
	}
	var imports []schema.Import
	for _, reference := range of.References {
		v := r.find(targetOf(of.Subject, reference))
		switch {
		case v == nil:
			return nil, fmt.Errorf("the reference %q is to version %d of the subject %q, which does not exist",
				reference.Name, reference.Version, reference.Subject)
		case v.Type != of.Type:
			return nil, fmt.Errorf("the reference %q is to a schema of the type %s", reference.Name, v.Type)
		}
		imported, err := r.parseStored(v)
		if err != nil {
			return nil, fmt.Errorf("the reference %q: %w", reference.Name, err)
		}
		imports = append(imports, schema.Import{Name: reference.Name, Schema: imported.Schema})
	}
	result, err := parser(of.Text, imports)
	flaw, _ := errors.AsType[*schema.FlawError](err)
	if err != nil && flaw == nil {
		return nil, err
	}
	return &parsed{result, sync.OnceValue(result.Normalized), flaw}, nil
}

func (r resolver) parseStored(v *version) (*parsed, error) {
	if p := v.parsed.Load(); p != nil {
		return p, nil
	}
	if slices.Contains(r.path, v) { // Only records from elsewhere can hold a cycle, as a reference needs its target.
		return nil, fmt.Errorf("version %d of %s refers to itself", v.Version, v.Subject)
	}
	p, err := resolver{r.State, append(r.path, v)}.parse(&v.Schema)
	v.parsed.Store(p)
	return p, err
}

func (s *State) parseStored(v *version) (*parsed, error) {
	p, err := resolver{State: s}.parseStored(v)
	if err != nil {
		return nil, BadSchema.Errorf("version %d of %s cannot be parsed: %w", v.Version, v.Subject, err)
	}
	return p, nil
}

// prepare parses what a client sent, and returns it as it would be stored.
func (s *State) prepare(sent Schema, normalize bool) (Schema, *parsed, error) {
	if err := sent.checkSize(); err != nil {
		return sent, nil, err
	}
	if err := cmp.Or(sent.Metadata.checkIsObject("metadata"), checkRules(sent.RuleSet)); err != nil {
		return sent, nil, BadSchema.Errorf("Invalid schema: %w", err)
	}
	sent.Type, sent.Metadata, sent.RuleSet = cmp.Or(sent.Type, Avro), tidyMetadata(sent.Metadata), tidyRules(sent.RuleSet)
	sent.References = slices.Clone(sent.References)
	for i, r := range sent.References {
		if v := s.latest(targetOf(sent.Subject, r).subject, Live); v != nil && r.Version == Latest {
			sent.References[i].Version = v.Version
		}
	}
	p, err := s.parse(&sent)
	if err != nil {
		return sent, nil, BadSchema.Errorf("Invalid schema: %w", err)
	}
	sent.Text = p.Text()
	if normalize {
		sent.Text = p.normalized()
		slices.SortStableFunc(sent.References, compareReferences)
	}
	return sent, p, nil
}

func (s *Schema) checkSize() error {
	if size := len(s.Text) + len(s.Metadata) + len(s.RuleSet); size > schema.MaxTextBytes {
		return BadSchema.Errorf("Invalid schema: it has %d bytes, and the limit is %d", size, schema.MaxTextBytes)
	}
	return nil
}

// Format gives a stored schema's text in the form that a client asks for: "serialized" is a Protobuf descriptor in
// base64, and "resolved" is Avro with its references in place. Any other is the stored text.
func (s *State) Format(of Schema, format string) (string, error) {
	if format == "" {
		return of.Text, nil
	}
	v := s.find(versionKey{of.Subject, of.Version})
	if v == nil { // It is being registered.
		v = &version{Schema: of}
	}
	p, err := s.parseStored(v)
	if err != nil {
		return "", err
	}
	if f, ok := p.Schema.(*protobuf.Schema); ok && format == "serialized" {
		if p.flaw != nil {
			return "", BadSchema.Errorf("version %d of %s has no descriptor: %w", v.Version, v.Subject, p.flaw)
		}
		return f.Serialized(), nil
	}
	if f, ok := p.Schema.(*avro.Schema); ok && format == "resolved" {
		return f.Inlined(), nil
	}
	return of.Text, nil
}
