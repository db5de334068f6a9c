package registry

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/minikafka/minikafka/api"
)

// State is what the topic's records add up to. Only apply changes it; the rules read it and return records.
type State struct {
	subjects  map[string][]*version // In the order of their numbers, with the soft-deleted ones.
	byID      map[contextID][]*version
	byGUID    map[GUID][]*version
	referrers map[versionKey][]*version
	highestID map[string]int32 // By context.
	configs   map[string]Config
	modes     map[string]string
	level     string // Where no config gives one. Empty is BACKWARD.
}

// version is a stored Schema. It is parsed when that is first needed, so a start parses nothing.
type version struct {
	Schema
	guid   GUID
	parsed atomic.Pointer[parsed]
}

type contextID struct {
	context string
	id      int32
}

type versionKey struct {
	subject string
	number  int32
}

func newState(level string) *State {
	return &State{
		level:    level,
		subjects: map[string][]*version{}, byID: map[contextID][]*version{}, byGUID: map[GUID][]*version{},
		referrers: map[versionKey][]*version{}, highestID: map[string]int32{},
		configs: map[string]Config{}, modes: map[string]string{},
	}
}

// apply passes over kinds of record that it does not know, as other registries write more.
func (s *State) apply(r api.Record) error {
	var k key
	if err := json.Unmarshal(r.Key, &k); err != nil {
		return err
	}
	subject := *cmp.Or(k.Subject, new(""))
	if k.Type == schemaKey {
		return s.applySchema(versionKey{subject, k.Version}, r.Value)
	}
	var n note
	if r.Value != nil {
		if err := json.Unmarshal(r.Value, &n); err != nil {
			return err
		}
	}
	switch k.Type {
	case configKey:
		setOrDelete(s.configs, subject, n.tidy())
	case modeKey:
		setOrDelete(s.modes, subject, n.Mode)
	case deleteSubjectKey:
		for _, v := range s.subjects[subject] {
			v.Deleted = v.Deleted || v.Version <= n.Version
		}
	case clearSubjectKey:
		for _, v := range s.within(subject) {
			if v.Deleted && r.Value != nil {
				s.remove(v)
			}
		}
	case noopKey:
		s.raiseHighestID(subject, n.HighestID)
	}
	return nil
}

func setOrDelete[V comparable](m map[string]V, key string, value V) {
	m[key] = value
	if value == *new(V) {
		delete(m, key)
	}
}

func (s *State) raiseHighestID(subject string, id int32) {
	if context := contextOf(subject); id > s.highestID[context] {
		s.highestID[context] = id
	}
}

func (s *State) applySchema(at versionKey, value []byte) error {
	v := &version{}
	if value != nil {
		if err := json.Unmarshal(value, &v.Schema); err != nil {
			return err
		}
	}
	if old := s.find(at); old != nil {
		s.remove(old)
	}
	if value == nil {
		return nil
	}
	v.Subject, v.Version, v.Type = at.subject, at.number, cmp.Or(v.Type, Avro)
	v.Metadata, v.RuleSet = tidyMetadata(v.Metadata), tidyRules(v.RuleSet)
	v.guid = v.GUID()
	place, _ := s.search(at)
	s.subjects[v.Subject] = slices.Insert(s.subjects[v.Subject], place, v)
	id := contextID{contextOf(v.Subject), v.ID}
	s.byID[id], s.byGUID[v.guid] = append(s.byID[id], v), append(s.byGUID[v.guid], v)
	for _, r := range v.References {
		target := targetOf(v.Subject, r)
		s.referrers[target] = append(s.referrers[target], v)
	}
	s.raiseHighestID(v.Subject, v.ID)
	return nil
}

func (s *State) remove(v *version) {
	drop(s.subjects, v.Subject, v)
	drop(s.byID, contextID{contextOf(v.Subject), v.ID}, v)
	drop(s.byGUID, v.guid, v)
	for _, r := range v.References {
		drop(s.referrers, targetOf(v.Subject, r), v)
	}
}

func drop[K comparable](index map[K][]*version, key K, v *version) {
	index[key] = slices.DeleteFunc(index[key], func(other *version) bool { return other == v })
	if len(index[key]) == 0 {
		delete(index, key)
	}
}

// targetOf reads a reference's subject in the context of the schema that has it.
func targetOf(referrer string, r api.SchemaReference) versionKey {
	return versionKey{JoinSubject(contextOf(referrer), r.Subject), r.Version}
}

func (s *State) search(at versionKey) (int, bool) {
	return slices.BinarySearchFunc(s.subjects[at.subject], at.number,
		func(v *version, number int32) int { return cmp.Compare(v.Version, number) })
}

func (s *State) find(at versionKey) *version {
	if i, found := s.search(at); found {
		return s.subjects[at.subject][i]
	}
	return nil
}

// latest is the newest version that is visible, or nil.
func (s *State) latest(subject string, show Visibility) *version {
	for _, v := range slices.Backward(s.subjects[subject]) {
		if show.admits(v) {
			return v
		}
	}
	return nil
}

// within lists the versions of a subject or, given no name, of a context.
func (s *State) within(scope string) (all []*version) {
	context, name := SplitSubject(scope)
	if name != "" {
		return slices.Clone(s.subjects[scope])
	}
	for subject, versions := range s.subjects {
		if contextOf(subject) == context {
			all = append(all, versions...)
		}
	}
	return all
}

func inOrder(a, b Schema) int {
	return cmp.Or(strings.Compare(a.Subject, b.Subject), cmp.Compare(a.Version, b.Version))
}
