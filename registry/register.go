package registry

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/avro"
)

const maxSubjectBytes = 1000

// Request is a schema that a client sends. Its ID is for imports. Its Version is 0, the number that it is to
// have, or Latest if it is to be the latest even where an older version holds it.
type Request struct {
	Schema
	HasID     bool
	Normalize bool
}

func checkSubject(subject string) error {
	_, name := SplitSubject(subject)
	if name == "" || name == "__GLOBAL" || name == "__EMPTY" || len(subject) > maxSubjectBytes ||
		!utf8.ValidString(subject) || strings.ContainsFunc(subject, unicode.IsControl) {
		return BadSubject.Errorf("%.100q is not a valid subject; it takes 1 to %d bytes of text without control characters",
			subject, maxSubjectBytes)
	}
	return nil
}

func compareReferences(a, b api.SchemaReference) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Subject, b.Subject), int(a.Version-b.Version))
}

// candidate is a request that has been parsed.
type candidate struct {
	Schema
	parsed    *parsed
	normalize bool
}

func (s *State) candidate(r Request) (c candidate, err error) {
	c.normalize = r.Normalize || *cmp.Or(s.EffectiveConfig(r.Subject).Normalize, new(false))
	c.normalize = c.normalize && s.EffectiveMode(r.Subject) != Import // An import keeps its text, and so its GUID.
	latest := s.latest(r.Subject, Live)
	if latest != nil && r.Text == "" && cmp.Or(r.Metadata.tree(), r.RuleSet.tree()) != nil { // Only those change.
		r.Text, r.Type, r.References = latest.Text, latest.Type, latest.References
	}
	c.Schema, c.parsed, err = s.prepare(r.Schema, c.normalize)
	if c.Metadata == "{}" && (latest == nil || latest.Metadata == "") && !r.HasID {
		c.Metadata = "" // Some clients send an object of nulls for none, and there is no inheritance to end.
	}
	return c, err
}

// checkNew refuses a candidate that only an import may bring.
func (s *State) checkNew(c candidate) error {
	validates := *cmp.Or(s.EffectiveConfig(c.Subject).ValidateNewSchemas, new(true))
	if flaw := c.parsed.flaw; flaw != nil && (validates || !flaw.Usable) {
		return BadSchema.Errorf("Invalid schema: %w", flaw)
	}
	return nil
}

// held finds the newest version of its subject that holds a candidate.
func (s *State) held(c candidate, show Visibility) *version {
	sameText := func(v *version) bool { return v.Text == c.Text && slices.Equal(v.References, c.References) }
	sameMeaning := func(v *version) bool {
		inlines := c.Type == Avro && len(c.References) == 0 && len(v.References) > 0
		if !inlines && !c.normalize {
			return false
		}
		stored, err := s.parseStored(v)
		if err != nil {
			return false
		}
		if inlines {
			return stored.Schema.(*avro.Schema).Inlined() == c.parsed.Text()
		}
		return stored.normalized() == c.Text &&
			slices.Equal(slices.SortedFunc(slices.Values(v.References), compareReferences), c.References)
	}
	for _, same := range []func(*version) bool{sameText, sameMeaning} {
		for _, v := range slices.Backward(s.subjects[c.Subject]) {
			if show.admits(v) && v.Type == c.Type && same(v) && v.hasContractOf(&c.Schema) {
				return v
			}
		}
	}
	return nil
}

// Lookup finds the version of a subject that holds a schema.
func (s *State) Lookup(r Request, show Visibility) (Schema, error) {
	if s.latest(r.Subject, show) == nil {
		return Schema{}, noSubject(r.Subject)
	}
	c, err := s.candidate(r)
	if err != nil {
		return Schema{}, err
	}
	if v := cmp.Or(s.held(c, show), s.held(s.inherit(c), show)); v != nil {
		return v.Schema, nil
	}
	return Schema{}, cmp.Or(s.checkNew(c), NoSchema.Errorf("Schema not found"))
}

// Register adds a version to a subject, unless a live one holds the schema already.
func (s *State) Register(r Request) (Schema, []api.Record, error) {
	if err := checkSubject(r.Subject); err != nil {
		return Schema{}, nil, err
	}
	c, err := s.candidate(r)
	if err != nil {
		return Schema{}, nil, err
	}
	importing := s.EffectiveMode(r.Subject) == Import
	next := int32(1)
	if v := s.latest(r.Subject, WithDeleted); v != nil {
		next = v.Version + 1
	}
	if v := s.registered(c, importing); v != nil && s.satisfies(v, r, importing, next) {
		return v.Schema, nil, nil
	}
	if err := s.checkNew(c); err != nil && (!importing || !r.HasID) {
		return Schema{}, nil, err
	}
	if err := s.checkWritable(r.Subject); err != nil {
		return Schema{}, nil, err
	}
	switch {
	case importing:
		err = s.placeImport(&c, r, next)
	case r.HasID:
		err = NotPermitted.Errorf("Subject %s is not in import mode, so a schema cannot bring its own id", r.Subject)
	case r.Version > 0 && r.Version != next:
		err = BadSchema.Errorf("Invalid schema: the next version of %s is %d, not %d", r.Subject, next, r.Version)
	default:
		c = s.inherit(c)
		err = s.placeNew(&c, next)
	}
	if err == nil && c.Version <= 0 {
		err = BadVersion.Errorf("Subject %s has used up its version numbers", r.Subject)
	}
	return c.Schema, []api.Record{schemaRecord(c.Schema)}, err
}

// registered finds the live version that makes a registration needless. Defaults and overrides must reach an old text
// too, so where there are any, only a version that has them will do. An import inherits nothing.
func (s *State) registered(c candidate, importing bool) *version {
	config := s.EffectiveConfig(c.Subject)
	imposed := cmp.Or(config.DefaultMetadata, config.OverrideMetadata, config.DefaultRuleSet, config.OverrideRuleSet)
	if importing || imposed == "" {
		if v := s.held(c, Live); v != nil || importing {
			return v
		}
	}
	return s.held(s.inherit(c), Live)
}

// satisfies reports whether a version that holds a request's schema also has the id and the place that it asks for.
func (s *State) satisfies(v *version, r Request, importing bool, next int32) bool {
	switch {
	case r.HasID && r.ID != v.ID:
		return false
	case importing:
		return r.Version <= 0 || r.Version == v.Version
	case r.Version == Latest:
		return v == s.latest(r.Subject, Live)
	default:
		return r.Version != next || r.HasID
	}
}

func (s *State) placeNew(c *candidate, number int32) error {
	if problems := s.problems(*c, s.mustAgreeWith(*c)); len(problems) > 0 {
		return Incompatible.Errorf("Schema being registered is incompatible with an earlier schema for subject %q "+
			"under %s, details: [%s]", c.Subject, s.EffectiveConfig(c.Subject).Level, strings.Join(problems, "; "))
	}
	if c.Version != 0 || c.property(versionProperty) != "" {
		c.Metadata = withVersionProperty(c.Metadata, number)
	}
	if err := c.checkSize(); err != nil {
		return err
	}
	c.Version = number
	for _, v := range s.byGUID[c.GUID()] {
		if v.Type == c.Type && contextOf(v.Subject) == contextOf(c.Subject) {
			c.ID = v.ID
			return nil
		}
	}
	if s.HighestID(c.Subject) == math.MaxInt32 {
		return NotPermitted.Errorf("The context of %s has used up its ids", c.Subject)
	}
	c.ID = s.HighestID(c.Subject) + 1
	return nil
}

func (s *State) placeImport(c *candidate, r Request, next int32) error {
	if !r.HasID {
		return NotPermitted.Errorf("Subject %s is in import mode, so a schema needs an id", r.Subject)
	}
	if holders := s.byID[contextID{contextOf(c.Subject), c.ID}]; holders != nil && holders[0].guid != c.GUID() {
		return NotPermitted.Errorf("Overwrite new schema with id %d is not permitted: %s holds another schema with it",
			c.ID, holders[0].Subject)
	}
	if c.Version <= 0 {
		c.Version = next
	}
	if v := s.find(versionKey{c.Subject, c.Version}); v != nil && v.ID != c.ID {
		return NotPermitted.Errorf("Version %d of %s is taken by the id %d", c.Version, c.Subject, v.ID)
	}
	return nil
}

// mustAgreeWith lists the versions that a new one must agree with, newest first.
func (s *State) mustAgreeWith(c candidate) (all []*version) {
	config := s.EffectiveConfig(c.Subject)
	transitive := strings.HasSuffix(config.Level, "_TRANSITIVE")
	for _, v := range slices.Backward(s.subjects[c.Subject]) {
		if v.Deleted || !config.inOneGroup(&v.Schema, &c.Schema) {
			continue
		}
		all = append(all, v)
		if !transitive {
			break
		}
	}
	return all
}

// Check says what would break if a schema followed one version or, given 0, what would stop its registration.
func (s *State) Check(r Request, number int32) ([]string, error) {
	var mustAgreeWith []*version
	if number != 0 {
		v, err := s.version(r.Subject, number, Live)
		switch {
		case err == nil:
			mustAgreeWith = []*version{v}
		case number != Latest:
			return nil, NoVersion.Errorf("Version %d not found.", number)
		}
	}
	c, err := s.candidate(r)
	if err != nil || number == 0 && s.registered(c, false) != nil {
		return nil, err
	}
	if err := s.checkNew(c); err != nil {
		return nil, err
	}
	c = s.inherit(c)
	if mustAgreeWith == nil {
		mustAgreeWith = s.mustAgreeWith(c)
	}
	return s.problems(c, mustAgreeWith), nil
}

// problems are those with the first rival that has any.
func (s *State) problems(c candidate, mustAgreeWith []*version) (problems []string) {
	const ours = "the new schema"
	config := s.EffectiveConfig(c.Subject)
	level := strings.TrimSuffix(config.Level, "_TRANSITIVE")
	if level == "NONE" {
		return nil
	}
	for _, v := range mustAgreeWith {
		if !config.inOneGroup(&v.Schema, &c.Schema) {
			continue
		}
		theirs := fmt.Sprint("version ", v.Version)
		if v.Type != c.Type {
			return []string{fmt.Sprintf("%s is %s, and %s is %s; only NONE lets the type change", ours, c.Type, theirs, v.Type)}
		}
		old, err := s.parseStored(v)
		if err != nil {
			return []string{err.Error()}
		}
		if err := old.unusable(); err != nil {
			return []string{fmt.Sprintf("%s is faulty, so only NONE lets another follow it: %v", theirs, err)}
		}
		if level != "FORWARD" {
			problems = c.parsed.Problems(old.Schema, schema.Roles{Reader: ours, Writer: theirs})
		}
		if level != "BACKWARD" {
			problems = append(problems, old.Problems(c.parsed.Schema, schema.Roles{Reader: theirs, Writer: ours})...)
		}
		if len(problems) > 0 {
			break
		}
	}
	return problems
}
