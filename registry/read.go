package registry

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Latest stands for a subject's newest version.
const Latest = -1

// Visibility says which versions count.
type Visibility int

// The visibilities.
const (
	Live Visibility = iota
	WithDeleted
	OnlyDeleted
)

func (show Visibility) admits(v *version) bool {
	return show == WithDeleted || v.Deleted == (show == OnlyDeleted)
}

func (show Visibility) pick(versions []*version) []Schema {
	picked := []Schema{}
	for _, v := range versions {
		if show.admits(v) {
			picked = append(picked, v.Schema)
		}
	}
	return picked
}

func noSubject(subject string) error { return NoSubject.Errorf("Subject '%s' not found.", subject) }

// AnyContext begins a prefix that matches in every context.
const AnyContext = ":*:"

// Subjects lists those that begin with a prefix, in order.
func (s *State) Subjects(prefix string, show Visibility) []string {
	wantedContext, wantedName := SplitSubject(prefix)
	wantedName, everywhere := strings.CutPrefix(wantedName, AnyContext)
	found := []string{}
	for subject := range s.subjects {
		context, name := SplitSubject(subject)
		if (everywhere || context == wantedContext) && strings.HasPrefix(name, wantedName) &&
			s.latest(subject, show) != nil && (show != OnlyDeleted || s.latest(subject, Live) == nil) {
			found = append(found, subject)
		}
	}
	slices.Sort(found)
	return found
}

// Contexts lists the default context, and each that has had a schema.
func (s *State) Contexts() []string {
	all := append(slices.Collect(maps.Keys(s.highestID)), DefaultContext)
	slices.Sort(all)
	return slices.Compact(all)
}

// Versions lists a subject's versions, oldest first.
func (s *State) Versions(subject string, show Visibility) ([]Schema, error) {
	if s.latest(subject, min(show, WithDeleted)) == nil {
		return nil, noSubject(subject)
	}
	return show.pick(s.subjects[subject]), nil
}

// Version finds one by its number, or the Latest.
func (s *State) Version(subject string, number int32, show Visibility) (Schema, error) {
	v, err := s.version(subject, number, show)
	if err != nil {
		return Schema{}, err
	}
	return v.Schema, nil
}

func (s *State) version(subject string, number int32, show Visibility) (*version, error) {
	v := s.latest(subject, show)
	if v == nil {
		return nil, noSubject(subject)
	}
	if number != Latest {
		v = s.find(versionKey{subject, number})
		if v == nil || !show.admits(v) {
			return nil, NoVersion.Errorf("Version %d not found.", number)
		}
	}
	return v, nil
}

// LatestWith finds the newest version whose metadata has all of some properties.
func (s *State) LatestWith(subject string, properties map[string]string, show Visibility) (Schema, error) {
	versions, err := s.Versions(subject, show)
	if err != nil {
		return Schema{}, err
	}
	for _, v := range slices.Backward(versions) {
		has := v.Metadata.tree().Get("properties")
		matches := has != nil
		for name, value := range properties {
			matches = matches && has.Get(name) != nil && has.Get(name).Text == value
		}
		if matches {
			return v, nil
		}
	}
	return Schema{}, NoSchema.Errorf("Schema not found")
}

// holders finds the versions that have an id. Each context counts its own ids, so the subject says where to look.
// It is only a hint: an id that other subjects hold is found too.
func (s *State) holders(id int32, subject string) ([]*version, error) {
	context, name := SplitSubject(subject)
	own := s.byID[contextID{context, id}]
	if context == DefaultContext && name != "" && len(s.highestID) > 1 || own == nil && context == DefaultContext {
		for _, other := range s.Contexts() {
			found := s.byID[contextID{other, id}]
			if slices.ContainsFunc(found, func(v *version) bool { return v.Subject == JoinSubject(other, name) }) {
				return found, nil
			}
		}
	}
	if own == nil {
		return nil, NoSchema.Errorf("Schema %d not found", id)
	}
	return own, nil
}

// ByID returns a version that has an id, even a soft-deleted one.
func (s *State) ByID(id int32, subject string) (Schema, error) {
	found, err := s.holders(id, subject)
	if err != nil {
		return Schema{}, err
	}
	return found[0].Schema, nil
}

// Holders lists the versions that have an id.
func (s *State) Holders(id int32, subject string, show Visibility) ([]Schema, error) {
	found, err := s.holders(id, subject)
	picked := show.pick(found)
	slices.SortFunc(picked, inOrder)
	return picked, err
}

// ByGUID lists the versions that have a GUID, in all contexts.
func (s *State) ByGUID(guid GUID) ([]Schema, error) {
	if s.byGUID[guid] == nil {
		return nil, NoSchema.Errorf("Schema %s not found", guid)
	}
	return WithDeleted.pick(s.byGUID[guid]), nil
}

// HighestID is the highest id that a subject's context has ever given.
func (s *State) HighestID(subject string) int32 { return s.highestID[contextOf(subject)] }

// ReferencedBy lists the ids of the live schemas that refer to a version.
func (s *State) ReferencedBy(subject string, number int32) ([]int32, error) {
	v, err := s.version(subject, number, WithDeleted)
	if err != nil {
		return nil, err
	}
	return idsOf(Live.pick(s.referrers[versionKey{subject, v.Version}])), nil
}

func idsOf(schemas []Schema) []int32 {
	ids := []int32{}
	for _, schema := range schemas {
		ids = append(ids, schema.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// ParseVersion reads a number from 1 up, or "latest" or -1 for the Latest.
func ParseVersion(text string) (int32, error) {
	number, err := strconv.ParseInt(text, 10, 32)
	switch {
	case strings.EqualFold(text, "latest"):
		return Latest, nil
	case err != nil || number < 1 && number != Latest:
		// Clients look for the words "is not a valid version id".
		return 0, BadVersion.Errorf("%.40q is not a valid version id; give a number from 1 up, or latest", text)
	}
	return int32(number), nil
}
