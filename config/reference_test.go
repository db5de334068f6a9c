package config

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the files that are generated from the key definitions")

const (
	examplePath   = "../server.properties.example"
	referencePath = "../docs/reference/keys.md"
)

const referenceHead = `# Keys

<!-- Generated: go test ./config -update -->

[Configuration](configuration.md) says where to set these, and which value wins. Numbers are whole, unless "Values" says
"a number". A key that is "Live" can be changed on a running broker.

A "Broker key" sets the default for all topics or groups. One that is not listed again under "Broker keys" takes the
values of its topic key, and is live.
`

func checkGenerated(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		must(t, os.WriteFile(path, []byte(want), 0o644))
	}
	got, err := os.ReadFile(path)
	must(t, err)
	if string(got) != want {
		t.Errorf("%s does not match the key definitions; run: go test ./config -update", path)
	}
}

func TestTheExampleMatchesTheDefinitions(t *testing.T) {
	var out strings.Builder
	out.WriteString(`# Start with: minikafka server.properties
#
# Every key is commented out and shows its default, so this file boots as it is. Values take no units, no quotes and
# no comment on their line. docs/reference/keys.md lists all keys.
`)
	basics := section{title: "Node"}
	for _, name := range []string{"node.id", "listeners", "log.dirs", "num.partitions", "auto.create.topics.enable"} {
		basics.keys = append(basics.keys, ScopeBroker.lookup(name).key)
	}
	for _, s := range append([]section{basics}, logSections...) {
		fmt.Fprintf(&out, "\n############ %s ############\n", s.title)
		for _, k := range s.keys {
			d := ScopeBroker.lookup(k.name)
			text, value := meaning(d), d.byDefault
			if value == null {
				text, value = text+" Unset by default, which comes to:", equivalentDefault(d)
			}
			fmt.Fprintf(&out, "\n%s#%s=%s\n", commentLines(text), d.name, value)
		}
	}
	checkGenerated(t, examplePath, out.String())
}

func TestTheExampleChangesNothingEvenWithEveryLineUncommented(t *testing.T) {
	example, err := os.ReadFile(examplePath)
	must(t, err)
	uncommented := regexp.MustCompile(`(?m)^#([a-z])`).ReplaceAllString(string(example), "$1")
	for _, text := range []string{string(example), uncommented} {
		static := load(t, text)
		got, want := *static.Layers(nil, nil).Topic(nil), *Defaults().Topic(nil)
		got.view, want.view = view{}, view{}
		equal(t, "topic", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
		equal(t, "warnings", fmt.Sprint(static.Warnings()), "[]")
	}
}

func equivalentDefault(d *definition) string {
	if d.name == "log.dirs" {
		return ScopeBroker.lookup("log.dir").byDefault
	}
	millis, _ := strconv.ParseInt(ScopeTopic.lookup(topicKeyOf(d)).byDefault, 10, 64)
	if strings.HasSuffix(d.name, ".minutes") {
		millis /= 60_000
	}
	return strconv.FormatInt(millis, 10)
}

func topicKeyOf(d *definition) string {
	for _, row := range topicSynonyms {
		if slices.Contains(row[1:], d.name) {
			return row[0]
		}
	}
	return ""
}

func meaning(d *definition) string {
	text := d.doc
	if d.is(noEffect) {
		return "No effect. " + text
	}
	if d.rule.choices != nil {
		text += " Takes " + d.allowed() + "."
	}
	if topicKey := topicKeyOf(d); topicKey != "" && ScopeBroker.lookup(d.name) == d {
		text += " A topic overrides it with " + topicKey + "."
	}
	return text
}

func commentLines(text string) string {
	out, line := "", "#"
	for word := range strings.FieldsSeq(text) {
		if len(line)+len(word) >= 100 {
			out, line = out+line+"\n", "#"
		}
		line += " " + word
	}
	return out + line + "\n"
}

func TestTheReferenceMatchesTheDefinitions(t *testing.T) {
	var out strings.Builder
	out.WriteString(referenceHead)
	for _, scope := range []Scope{ScopeTopic, ScopeBroker, ScopeGroup} {
		fmt.Fprintf(&out, "\n## %s keys\n", strings.ToUpper(scope.String()[:1])+scope.String()[1:])
		for _, s := range scope.sections() {
			writeSection(&out, scope, s)
		}
	}
	checkGenerated(t, referencePath, out.String())
}

var shortValues = strings.NewReplacer(maxInt, "2³¹-1", "a whole number from ", "", "a whole number, ", "",
	"a whole number ", "", "one of ", "")

// repeatsATopicKey reports whether the row of a topic key, which names this broker key, says all there is about it.
func repeatsATopicKey(d *definition) bool {
	if topicKeyOf(d) == "" {
		return false
	}
	topic := ScopeTopic.lookup(topicKeyOf(d))
	same := topic.doc == d.doc && topic.byDefault == d.byDefault && topic.allowed() == d.allowed()
	return same && d.is(live) && changesAtRunTime(d)
}

func writeSection(out *strings.Builder, scope Scope, s section) {
	fmt.Fprintf(out, "\n### %s\n\n", s.title)
	if s.traits != plain {
		out.WriteString(map[trait]string{noEffect: "No effect. ", refused: "Only the default is accepted. "}[s.traits])
		out.WriteString(s.note + "\n\n<details><summary>Keys</summary>\n\n")
		for _, k := range s.keys {
			fmt.Fprintf(out, "`%s`\n", k.name)
		}
		out.WriteString("\n</details>\n")
		return
	}
	fmt.Fprintf(out, "| Key | Default | Values | %s | Meaning |\n|---|---|---|---|---|\n",
		map[Scope]string{ScopeBroker: "Live", ScopeTopic: "Broker key", ScopeGroup: "Broker key"}[scope])
	for _, k := range s.keys {
		d := scope.lookup(k.name)
		if scope == ScopeBroker && repeatsATopicKey(d) {
			continue
		}
		byDefault := cmp.Or(map[string]string{null: "none", "": "empty", maxLong: "2⁶³-1", maxInt: "2³¹-1"}[d.byDefault],
			"`"+d.byDefault+"`")
		fourth := ""
		if d.is(live) && changesAtRunTime(d) {
			fourth = "yes"
		} else if d.is(perBroker) {
			fourth = "per broker"
		}
		if scope != ScopeBroker && d.synonyms != nil {
			fourth = "`" + strings.Join(d.synonyms, "`, `") + "`"
		}
		values := d.kind.String()
		if d.rule.bounded || d.rule.choices != nil || d.rule.phrase != "" {
			values = shortValues.Replace(d.allowed())
		}
		doc := strings.ReplaceAll(d.doc, "__", `\_\_`)
		if d.is(noEffect) {
			doc = "No effect. " + doc
		}
		fmt.Fprintf(out, "| `%s` | %s | %s | %s | %s |\n", d.name, byDefault, values, fourth, doc)
	}
}

func TestEveryDefinitionIsSound(t *testing.T) {
	for _, scope := range []Scope{ScopeBroker, ScopeTopic, ScopeGroup} {
		listed := 0
		for _, s := range scope.sections() {
			listed += len(s.keys)
		}
		equal(t, scope.String()+" keys without repeats", len(scope.names()), listed)
		for name, d := range definitions[scope] {
			if parsed, err := d.parse(d.byDefault); d.byDefault != null && (err != nil || parsed != d.byDefault) {
				t.Errorf("%s: the default %q reads as %q, %v", name, d.byDefault, parsed, err)
			}
			if d.doc == "" {
				t.Errorf("%s has no doc", name)
			}
		}
	}
}

// A key whose field nobody resolves would be documented as honoured, and do nothing.
func TestEveryKeyWithAnEffectIsResolved(t *testing.T) {
	var resolvers string
	for _, file := range []string{
		"share.go", "streams.go", "topic.go", "group.go", "broker_resolve.go", "node.go", "listener.go", "security.go", "providers.go",
		"dead_letters.go", "racks.go",
	} {
		source, err := os.ReadFile(file)
		must(t, err)
		resolvers += string(source)
	}
	for _, index := range definitions {
		for name, d := range index {
			readAs := []string{name, topicKeyOf(d), strings.TrimPrefix(name, "group.")}
			resolved := slices.ContainsFunc(readAs, func(name string) bool {
				return name != "" && strings.Contains(resolvers, `"`+name+`"`)
			})
			bound := slices.ContainsFunc(ScopeGroup.names(), func(bounded string) bool {
				least, most := boundsOf(bounded)
				return name == least || name == most
			})
			if !bound && resolved == d.is(noEffect|refused) {
				t.Errorf("%s: resolved is %v, and so is noEffect", name, resolved)
			}
		}
	}
}
