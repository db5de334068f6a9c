package registry

// A schema's metadata and its rule set are what Confluent calls its data contract. The registry runs no rule. It keeps
// them, as clients run those that come back with a schema.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

// Object is a piece of JSON, as text so that it can be compared. It is empty if it is absent.
type Object string //nolint:recvcheck // Only UnmarshalJSON needs a pointer.

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) { return []byte(o), nil }

// UnmarshalJSON implements json.Unmarshaler. It keeps a null, with which a request clears a setting.
func (o *Object) UnmarshalJSON(text []byte) error {
	*o = Object(text)
	return nil
}

// tree is nil if the object is absent or null.
func (o Object) tree() *jsontree.Value {
	if o == "" || o == "null" {
		return nil
	}
	v, _ := jsontree.Parse(string(o)) // What a client sends is checked first.
	return v
}

func objectOf(v *jsontree.Value) Object { return Object(v.Sorted()) }

func (o Object) checkIsObject(what string) error {
	if o != "" && o != "null" && !o.tree().Is(jsontree.Object) {
		return fmt.Errorf("the %s must be a JSON object", what)
	}
	return nil
}

// keep copies the fields of an object that pass a test.
func keep(object *jsontree.Value, wanted func(key string, v *jsontree.Value) bool) *jsontree.Value {
	kept := jsontree.NewObject()
	for _, key := range object.Keys() {
		if wanted(key, object.Get(key)) {
			kept.Set(key, object.Get(key))
		}
	}
	return kept
}

func isGiven(_ string, v *jsontree.Value) bool { return !v.Is(jsontree.Null) }

func hasMembers(v *jsontree.Value) bool { return len(v.Keys())+len(v.Items()) > 0 }

// asSet sorts a list of strings, and drops the repeats.
func asSet(items []*jsontree.Value) *jsontree.Value {
	byText := func(a, b *jsontree.Value) int { return cmp.Compare(a.Text, b.Text) }
	sorted := slices.SortedFunc(slices.Values(items), byText)
	return jsontree.NewArray(slices.CompactFunc(sorted, func(a, b *jsontree.Value) bool { return a.Text == b.Text })...)
}

// tidyMetadata makes equal metadata equal text.
func tidyMetadata(metadata Object) Object {
	sent := metadata.tree()
	if sent == nil {
		return ""
	}
	return objectOf(keep(sent, func(key string, v *jsontree.Value) bool {
		return slices.Contains([]string{"tags", "properties", "sensitive"}, key) && hasMembers(v)
	}))
}

// mergeMetadata lays the tags and properties of top over those of base. What either calls sensitive stays so.
func mergeMetadata(base, top Object) Object {
	if base == "" || top == "" {
		return cmp.Or(top, base)
	}
	merged, below, above := jsontree.NewObject(), base.tree(), top.tree()
	for _, part := range []string{"tags", "properties"} {
		entries := keep(below.Get(part), isGiven)
		for _, key := range above.Get(part).Keys() {
			entries.Set(key, above.Get(part).Get(key))
		}
		merged.Set(part, entries)
	}
	merged.Set("sensitive", asSet(slices.Concat(below.Get("sensitive").Items(), above.Get("sensitive").Items())))
	return tidyMetadata(objectOf(merged))
}

// versionProperty holds a version's number in its metadata, which gives an old text a new id.
const versionProperty = "confluent:version"

// property is one of the metadata's, or empty.
func (s *Schema) property(name string) string {
	if v := s.Metadata.tree().Get("properties").Get(name); v != nil {
		return v.Text
	}
	return ""
}

func withVersionProperty(metadata Object, number int32) Object {
	properties := map[string]string{versionProperty: strconv.Itoa(int(number))}
	return mergeMetadata(metadata, Object(marshal(map[string]map[string]string{"properties": properties})))
}

// withoutVersionProperty also makes empty metadata the same as none.
func withoutVersionProperty(metadata Object) Object {
	rest := keep(metadata.tree(), isGiven)
	rest.Set("properties", keep(rest.Get("properties"), func(key string, _ *jsontree.Value) bool {
		return key != versionProperty
	}))
	return tidyMetadata(objectOf(rest))
}

// hasContractOf reports whether a version has the metadata and the rules that a client sent. The client need not know
// the version property.
func (v *version) hasContractOf(sent *Schema) bool {
	if rulesIdentity(v.RuleSet) != rulesIdentity(sent.RuleSet) {
		return false
	}
	if v.Metadata == sent.Metadata {
		return true
	}
	asked := sent.property(versionProperty)
	if asked != "" && asked != cmp.Or(v.property(versionProperty), strconv.Itoa(int(v.Version))) {
		return false
	}
	if sent.Metadata == "{}" && v.Metadata == "" { // It is sent to end an inheritance, which takes a new version.
		return false
	}
	return withoutVersionProperty(v.Metadata) == withoutVersionProperty(sent.Metadata)
}

// inherit gives a candidate the metadata and the rules that it would be stored with: the subject's defaults, over them
// its own or else the latest version's, and over those the overrides.
func (s *State) inherit(c candidate) candidate {
	if latest := s.latest(c.Subject, Live); latest != nil {
		c.Metadata, c.RuleSet = cmp.Or(c.Metadata, latest.Metadata), cmp.Or(c.RuleSet, latest.RuleSet)
	}
	config := s.EffectiveConfig(c.Subject)
	c.Metadata = mergeMetadata(mergeMetadata(config.DefaultMetadata, c.Metadata), config.OverrideMetadata)
	c.RuleSet = mergeRules(mergeRules(config.DefaultRuleSet, c.RuleSet), config.OverrideRuleSet)
	return c
}
