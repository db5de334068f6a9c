package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Versions are those that some schemas have just been given, by subject. They need not be the latest.
type Versions map[string]int32

// Register is Verbs.Register for a schema that may refer to the ones before it.
func (known Versions) Register(ctx context.Context, v Verbs, subject string, source api.SchemaSource,
) (api.Schema, error) {
	stored, err := v.Register(ctx, subject, known.pin(source))
	known[subject] = stored.Version
	return stored, err
}

func (known Versions) pin(source api.SchemaSource) api.SchemaSource {
	source.Used = nil
	source.References = slices.Clone(source.References)
	for i, r := range source.References {
		source.References[i].Version = cmp.Or(r.Version, known[r.Subject])
	}
	return source
}

// registerUsed returns the source with references in place of what it brought along.
func (v Verbs) registerUsed(ctx context.Context, source api.SchemaSource) (api.SchemaSource, error) {
	if len(source.Used) > maxReferences {
		return source, refusal.Invalidf("a schema may bring %d others, and this one has %d", maxReferences, len(source.Used))
	}
	known := Versions{}
	for _, used := range source.Used {
		one := api.SchemaSource{Type: source.Type, Text: used.Text, References: used.References}
		if _, err := known.Register(ctx, v, used.Subject, one); err != nil {
			return source, fmt.Errorf("the subject %s, which it uses: %w", used.Subject, err)
		}
	}
	return known.pin(source), nil
}

func (v Verbs) draft(ctx context.Context) (Verbs, error) {
	if v.Registry == nil {
		return v, errOff
	}
	draft, err := v.Registry.Draft(ctx)
	return Verbs{draft.Registry}, err
}

// registerWithUsed tries it all in a draft first, so that a refusal changes nothing.
func (v Verbs) registerWithUsed(ctx context.Context, subject string, source api.SchemaSource,
) (stored api.Schema, _ error) {
	draft, err := v.draft(ctx)
	if err != nil {
		return stored, err
	}
	for _, target := range []Verbs{draft, v} {
		pinned, err := target.registerUsed(ctx, source)
		if err == nil {
			stored, err = target.Register(ctx, subject, pinned)
		}
		if err != nil {
			return api.Schema{}, err
		}
	}
	return stored, nil
}

func (v Verbs) checkWithUsed(ctx context.Context, subject string, source api.SchemaSource) (api.SchemaVerdict, error) {
	draft, err := v.draft(ctx)
	if err == nil {
		source, err = draft.registerUsed(ctx, source)
	}
	if err != nil {
		return api.SchemaVerdict{}, err
	}
	return draft.Check(ctx, subject, source)
}
