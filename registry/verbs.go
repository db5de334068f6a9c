package registry

import (
	"cmp"
	"context"
	"errors"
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
	return change(ctx, v, func(s *State) (api.Schema, []api.Record, error) {
		stored, records, err := s.Register(requestOf(s.Unalias(subject), source))
		return stored.plain(), records, err
	})
}

// Check says whether Register would find a schema compatible.
func (v Verbs) Check(ctx context.Context, subject string, source api.SchemaSource) (api.SchemaVerdict, error) {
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

// Encode returns the records with their JSON framed by the latest schemas of the options' subjects.
func (v Verbs) Encode(ctx context.Context, topic string, o api.ProduceOptions, records []api.Record,
) (_ []api.Record, err error) {
	if o.JSONKeys && o.KeySubject == "" {
		o.KeySubject, err = v.ifRegistered(ctx, topic+"-key")
	}
	if o.JSONValues && o.Subject == "" && err == nil {
		o.Subject, err = v.ifRegistered(ctx, topic+"-value")
	}
	if err != nil || o.Subject+o.KeySubject == "" {
		return records, err
	}
	if v.Registry == nil {
		return nil, errOff
	}
	var e Encoders
	if o.KeySubject != "" {
		e.Key, err = v.Registry.Encoder(ctx, JoinSubject("", o.KeySubject), Latest)
	}
	if o.Subject != "" && err == nil {
		e.Value, err = v.Registry.Encoder(ctx, JoinSubject("", o.Subject), Latest)
	}
	if err != nil {
		return nil, err
	}
	records = slices.Clone(records)
	for i := range records {
		if err := e.Encode(&records[i]); err != nil && records[i].Line > 0 {
			return nil, fmt.Errorf("line %d: %w", records[i].Line, err)
		} else if err != nil {
			return nil, fmt.Errorf("record %d: %w", i+1, err)
		}
	}
	return records, nil
}

// ifRegistered returns the subject, or nothing if it has no schema or the registry is off.
func (v Verbs) ifRegistered(ctx context.Context, subject string) (string, error) {
	if v.Registry == nil {
		return "", nil
	}
	_, err := v.Schema(ctx, subject, 0)
	if errors.Is(err, refusal.ErrNotFound) {
		return "", nil
	}
	return subject, err
}
