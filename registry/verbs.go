package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Verbs are the registry in the lab's own types, for its commands, its HTTP API and its page. With a nil Registry,
// each says that the registry is off.
type Verbs struct{ Registry *Registry }

var errOff = refusal.Invalidf("the schema registry is off; start the broker with --schema-registry")

func view[T any](ctx context.Context, v Verbs, look func(*State) (T, error)) (none T, _ error) {
	if v.Registry == nil {
		return none, errOff
	}
	return View(ctx, v.Registry, look)
}

func change[T any](ctx context.Context, v Verbs, decide func(*State) (T, []api.Record, error)) (none T, _ error) {
	if v.Registry == nil {
		return none, errOff
	}
	return Change(ctx, v.Registry, decide)
}

func (s *Schema) plain() api.Schema {
	return api.Schema{
		Subject: s.Subject, Version: s.Version, ID: s.ID, Type: s.Type, Text: s.Text, References: slices.Clone(s.References),
		Metadata: string(s.Metadata), Rules: string(s.RuleSet),
	}
}

func requestOf(subject string, source api.SchemaSource) Request {
	references := slices.Clone(source.References)
	for i := range references {
		references[i].Version = cmp.Or(references[i].Version, Latest)
	}
	return Request{Schema: Schema{
		Subject: JoinSubject("", subject), Type: strings.ToUpper(source.Type), Text: source.Text, References: references,
	}}
}

// Subjects lists those of every context, by name.
func (v Verbs) Subjects(ctx context.Context) ([]api.Subject, error) {
	return view(ctx, v, func(s *State) ([]api.Subject, error) {
		all := []api.Subject{}
		for _, name := range s.Subjects(AnyContext, Live) {
			subject := api.Subject{Name: name, Compatibility: s.EffectiveConfig(name).Level}
			for _, version := range Live.pick(s.subjects[name]) {
				subject.Type, subject.ID, subject.Versions = version.Type, version.ID, append(subject.Versions, version.Version)
			}
			all = append(all, subject)
		}
		return all, nil
	})
}

// Schema gives one version of a subject, or for 0 the latest.
func (v Verbs) Schema(ctx context.Context, subject string, number int32) (api.Schema, error) {
	return view(ctx, v, func(s *State) (api.Schema, error) {
		found, err := s.Version(s.Unalias(JoinSubject("", subject)), cmp.Or(number, Latest), Live)
		return found.plain(), err
	})
}

// Register adds a version to a subject, or finds the one that holds the schema already.
func (v Verbs) Register(ctx context.Context, subject string, source api.SchemaSource) (api.Schema, error) {
	if len(source.Used) > 0 {
		return v.registerWithUsed(ctx, subject, source)
	}
	return change(ctx, v, func(s *State) (api.Schema, []api.Record, error) {
		stored, records, err := s.Register(requestOf(s.Unalias(subject), source))
		return stored.plain(), records, err
	})
}

// Check says whether Register would find a schema compatible.
func (v Verbs) Check(ctx context.Context, subject string, source api.SchemaSource) (api.SchemaVerdict, error) {
	if len(source.Used) > 0 {
		return v.checkWithUsed(ctx, subject, source)
	}
	return view(ctx, v, func(s *State) (api.SchemaVerdict, error) {
		r := requestOf(s.Unalias(subject), source)
		problems, err := s.Check(r, 0)
		return api.SchemaVerdict{
			Compatible: err == nil && len(problems) == 0, Compatibility: s.EffectiveConfig(r.Subject).Level,
			Problems: append([]string{}, problems...),
		}, err
	})
}

// Delete returns the versions that it deleted. Unlike Confluent's route, a permanent delete needs no soft one first.
func (v Verbs) Delete(ctx context.Context, subject string, o api.SchemaDeletion) ([]int32, error) {
	subject = JoinSubject("", subject)
	return change(ctx, v, func(s *State) ([]int32, []api.Record, error) {
		versions, show := s.subjects[subject], Live
		if o.Permanent {
			show = WithDeleted
		}
		one, err := s.version(subject, cmp.Or(o.Version, Latest), show)
		switch {
		case err != nil:
			return nil, nil, err
		case o.Version != 0:
			versions = []*version{one}
		case !o.Permanent:
			return s.DeleteSubject(subject, false)
		}
		records, err := s.delete(subject, versions, o.Permanent)
		return numbersOf(versions), records, err
	})
}

// Decoder is Registry.Decoder.
func (v Verbs) Decoder(ctx context.Context, topic string) (func(*api.Record), error) {
	if v.Registry == nil {
		return nil, errOff
	}
	return v.Registry.Decoder(ctx, topic), nil
}

// Encode returns the records with their JSON framed by the schemas that they or the options name.
func (v Verbs) Encode(ctx context.Context, topic string, o api.ProduceOptions, records []api.Record,
) ([]api.Record, error) {
	keys := v.encoders(ctx, wanted{topic + "-key", o.KeySubject, o.JSONKeys})
	values := v.encoders(ctx, wanted{topic + "-value", o.Subject, o.JSONValues})
	pick := func(r *api.Record) (e Encoders, err error) {
		if e.Key, err = keys(r.KeySchemaID); err == nil {
			e.Value, err = values(r.ValueSchemaID)
		}
		return e, err
	}
	if _, err := pick(&api.Record{}); err != nil { // A missing subject is the fault of no record.
		return nil, err
	}
	records = slices.Clone(records)
	for i := range records {
		e, err := pick(&records[i])
		if err == nil {
			err = e.Encode(&records[i])
		}
		if err != nil && records[i].Line > 0 {
			return nil, fmt.Errorf("line %d: %w", records[i].Line, err)
		} else if err != nil {
			return nil, fmt.Errorf("record %d: %w", i+1, err)
		}
	}
	return records, nil
}

// encoders looks each id up once.
func (v Verbs) encoders(ctx context.Context, w wanted) func(id int32) (*Encoder, error) {
	known := map[int32]*Encoder{}
	if w.subject == "" && (!w.isJSON || v.Registry == nil) {
		known[0] = nil
	}
	return func(id int32) (*Encoder, error) {
		if e, found := known[id]; found {
			return e, nil
		}
		if v.Registry == nil && id != 0 {
			return nil, fmt.Errorf("it was decoded with schema %d, and %w", id, errOff)
		}
		e, err := view(ctx, v, func(s *State) (*Encoder, error) { return s.encoderFor(w, id) })
		if err == nil {
			known[id] = e
		}
		return e, err
	}
}
