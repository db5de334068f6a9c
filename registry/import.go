package registry

// This file brings another registry's schemas in, under their own ids. They travel as the records of its topic.

import (
	"context"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Records are what a registry's topic holds for some schemas, and for the settings of some subjects. The empty subject
// stands for the whole registry. Settings that ask for what this registry does not do are left out.
func Records(schemas []Schema, configs map[string]Config) (records []api.Record) {
	for _, subject := range slices.Sorted(maps.Keys(configs)) {
		c := configs[subject]
		c.Policy, c.ValidateFields, c.ValidateRules, c.AliasForDeks = "", nil, nil, ""
		records = append(records, noteRecord(configKey, subject, note{Config: c.tidy()}))
	}
	for _, s := range slices.SortedFunc(slices.Values(schemas), inOrder) {
		records = append(records, schemaRecord(s))
	}
	return records
}

// Import adds what the records of another registry's topic add up to, and this one lacks. It refuses them all if one of
// their ids or versions stands for another schema here.
func (r *Registry) Import(ctx context.Context, records []api.Record) error {
	other := newState("")
	for _, record := range records {
		if err := other.apply(record); err != nil {
			return refusal.Invalidf("line %d: it is no record of a registry: %v", record.Line, err)
		}
	}
	_, err := Change(ctx, r, func(s *State) (struct{}, []api.Record, error) {
		missing, err := s.missingOf(other)
		return struct{}{}, missing, err
	})
	return err
}

func (s *State) missingOf(other *State) ([]api.Record, error) {
	var schemas []Schema
	for _, versions := range other.subjects {
		for _, v := range versions {
			held, holders := s.find(versionKey{v.Subject, v.Version}), s.byID[contextID{contextOf(v.Subject), v.ID}]
			switch {
			case held != nil && held.ID != v.ID:
				return nil, Incompatible.Errorf("version %d of %s has the id %d here, and not %d", v.Version, v.Subject,
					held.ID, v.ID)
			case len(holders) > 0 && !slices.ContainsFunc(holders, func(h *version) bool { return h.Text == v.Text }):
				return nil, Incompatible.Errorf("the id %d of %s is that of another schema here", v.ID, v.Subject)
			case held == nil || held.Deleted != v.Deleted:
				schemas = append(schemas, v.Schema)
			}
		}
	}
	configs := maps.Clone(other.configs)
	maps.DeleteFunc(configs, func(scope string, _ Config) bool { return s.configs[scope] != Config{} })
	return Records(schemas, configs), nil
}

// Referred names the subject of one of the schema's references, with its context.
func (s *Schema) Referred(r api.SchemaReference) string { return targetOf(s.Subject, r).subject }
