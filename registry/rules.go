package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

// ruleLists are the fields of a rule set that hold rules.
var ruleLists = []string{"migrationRules", "domainRules", "encodingRules"}

// rule has the fields of a rule that can be wrong. The others are kept as they came.
type rule struct {
	Name, Type, Kind, Mode string
	Tags                   []string
	Params                 map[string]json.RawMessage
	OnSuccess, OnFailure   string
	Disabled               bool
}

// eachRule returns a rule set in which every rule is replaced, and which has no nulls and no empty lists.
func eachRule(ruleSet Object, replace func(rule *jsontree.Value) *jsontree.Value) Object {
	sent := ruleSet.tree()
	if sent == nil {
		return ""
	}
	result := keep(sent, func(key string, v *jsontree.Value) bool {
		return isGiven(key, v) && !slices.Contains(ruleLists, key)
	})
	for _, list := range ruleLists {
		var rules []*jsontree.Value
		for _, r := range sent.Get(list).Items() {
			rules = append(rules, replace(r))
		}
		if rules != nil {
			result.Set(list, jsontree.NewArray(rules...))
		}
	}
	return objectOf(result)
}

// tidyRules spells out the default kind and mode, without which Python's client would pass over a rule.
func tidyRules(ruleSet Object) Object {
	return eachRule(ruleSet, func(sent *jsontree.Value) *jsontree.Value {
		r := keep(sent, isGiven)
		r.Set("kind", cmp.Or(r.Get("kind"), jsontree.NewString("TRANSFORM")))
		r.Set("mode", cmp.Or(r.Get("mode"), jsontree.NewString("WRITEREAD")))
		return r
	})
}

// rulesIdentity is the same for tidy rule sets that differ only in the order of tags, or in fields that say nothing.
func rulesIdentity(ruleSet Object) Object {
	return eachRule(ruleSet, func(stored *jsontree.Value) *jsontree.Value {
		stored.Set("tags", asSet(stored.Get("tags").Items()))
		return keep(stored, func(_ string, v *jsontree.Value) bool {
			return hasMembers(v) || v.Text != "" && !v.IsBool(false)
		})
	})
}

// mergeRules puts the rules of top after those of base, and drops those of base that have the same names.
func mergeRules(base, top Object) Object {
	if base == "" || top == "" {
		return cmp.Or(top, base)
	}
	merged, above := keep(base.tree(), isGiven), top.tree()
	for _, key := range above.Keys() {
		value := above.Get(key)
		if slices.Contains(ruleLists, key) {
			replaced := map[string]bool{}
			for _, r := range value.Items() {
				replaced[r.Get("name").Str()] = true
			}
			rest := slices.DeleteFunc(slices.Clone(merged.Get(key).Items()),
				func(r *jsontree.Value) bool { return replaced[r.Get("name").Str()] })
			value = jsontree.NewArray(append(rest, value.Items()...)...)
		}
		merged.Set(key, value)
	}
	return objectOf(merged)
}

// checkRules refuses a rule set with a part that clients would not run.
func checkRules(ruleSet Object) error {
	if err := ruleSet.checkIsObject("rule set"); err != nil {
		return err
	}
	sent, names := keep(ruleSet.tree(), isGiven), map[string]bool{}
	for _, key := range sent.Keys() {
		if key == "enableAt" {
			continue
		}
		if !slices.Contains(ruleLists, key) {
			return fmt.Errorf("a rule set has no field %.40q; choose from %s, enableAt", key, strings.Join(ruleLists, ", "))
		}
		var rules []rule
		if err := json.Unmarshal([]byte(sent.Get(key).String()), &rules); err != nil {
			return fmt.Errorf("%s is not a list of rules: %w", key, err)
		}
		for _, r := range rules {
			if names[r.Name] {
				return fmt.Errorf("two rules have the name %q", r.Name)
			}
			names[r.Name] = true
			if err := r.check(key); err != nil {
				return fmt.Errorf("the rule %.256q in %s: %w", r.Name, key, err)
			}
		}
	}
	return nil
}

const maxRuleNameBytes = 256

var ruleName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\p{Nd}_-]*$`) })

func (r rule) check(list string) error {
	modes := []string{"WRITE", "READ", "WRITEREAD"}
	if list == "migrationRules" {
		modes = []string{"UPGRADE", "DOWNGRADE", "UPDOWN"}
	}
	mode, bothWays := cmp.Or(r.Mode, "WRITEREAD"), modes[2]
	switch {
	case len(r.Name) > maxRuleNameBytes || !ruleName().MatchString(r.Name):
		return fmt.Errorf("a name takes 1 to %d letters, digits, _ and -, and begins with a letter or _", maxRuleNameBytes)
	case r.Type == "":
		return errors.New("it needs a type, such as CEL or ENCRYPT")
	case !slices.Contains([]string{"", "TRANSFORM", "CONDITION"}, r.Kind):
		return errors.New("its kind must be TRANSFORM or CONDITION")
	case !slices.Contains(modes, mode):
		return fmt.Errorf("its mode must be one of %s", strings.Join(modes, ", "))
	case mode != bothWays && strings.Contains(r.OnSuccess+r.OnFailure, ","):
		return fmt.Errorf("only the mode %s takes two actions", bothWays)
	}
	return nil
}

// writeRule is the name of a rule that a serializer would run on what it writes, or is empty.
func (s *Schema) writeRule() string {
	ruleSet := s.RuleSet.tree()
	if at := ruleSet.Get("enableAt").Str(); at != "" && at != "ALL" && at != "CLIENT" {
		return ""
	}
	for _, list := range ruleLists {
		for _, r := range ruleSet.Get(list).Items() {
			if strings.HasPrefix(r.Get("mode").Str(), "WRITE") && !r.Get("disabled").IsBool(true) {
				return r.Get("name").Str()
			}
		}
	}
	return ""
}
