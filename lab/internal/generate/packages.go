package main

// This file finds what the three packages have in common: their reports and their methods.

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[api.Duration]()
	bytesType    = reflect.TypeFor[api.Bytes]()
)

// reports are the objects that the API answers with, by name. Each has its fields in the order of their names.
type reports map[string][]field

func (all reports) names() []string { return slices.Sorted(maps.Keys(all)) }

// reportsOf leaves out pages of records, for which each package has a type of its own with bytes.
func reportsOf(s *source, verbs []httpapi.Verb) reports {
	all := reports{}
	var visit func(reflect.Type)
	visit = func(t reflect.Type) {
		switch kind := t.Kind(); {
		case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map:
			visit(t.Elem())
		case kind == reflect.Struct && nameOf(t) != "RecordsPage":
			fields := s.fieldsOf(t, "json")
			slices.SortFunc(fields, func(a, b field) int { return cmp.Compare(a.name, b.name) })
			for _, f := range fields {
				all[nameOf(t)] = fields
				visit(f.goType)
			}
		}
	}
	for _, verb := range verbs {
		if verb.Handler.Answer != nil {
			visit(verb.Handler.Answer)
		}
	}
	return all
}

// spelling is how a language writes types. Those of report, list and dict are formats.
type spelling struct{ text, boolean, int32, int64, float, time, report, list, dict string }

func (sp spelling) of(t reflect.Type) string {
	switch t {
	case timeType:
		return sp.time
	case durationType:
		return sp.text
	}
	switch t.Kind() {
	case reflect.Struct:
		return fmt.Sprintf(sp.report, nameOf(t))
	case reflect.Slice:
		return fmt.Sprintf(sp.list, sp.of(t.Elem()))
	case reflect.Map:
		return fmt.Sprintf(sp.dict, sp.of(t.Elem()))
	case reflect.String:
		return sp.text
	case reflect.Bool:
		return sp.boolean
	case reflect.Float64:
		return sp.float
	case reflect.Int16, reflect.Int32:
		return sp.int32
	case reflect.Int, reflect.Int64:
		return sp.int64
	}
	panic("the packages have no type for " + t.String())
}

// within is the spelling for a file that must say where the reports are.
func (sp spelling) within(module string) spelling {
	sp.report = module + ".%s"
	return sp
}

// method is one signature of [httpapi.Methods].
type method struct {
	httpapi.Verb
	name      string
	arguments []argument
	answer    reflect.Type // Nil if it has nothing to say.
	result    reflect.Type // The answer, or its field that the verb's Returns names.
}

type argument struct {
	field
	label     string // What the caller knows it by.
	constant  bool   // It is always true, and the caller does not give it.
	omissible bool
	option    bool
	inPath    bool
}

// methodsOf gives each package's methods.
func methodsOf(s *source, verbs []httpapi.Verb) (map[httpapi.Languages][]method, error) {
	methods := map[httpapi.Languages][]method{}
	for _, verb := range verbs {
		for _, signature := range slices.Sorted(maps.Keys(verb.Methods)) {
			m, err := parseMethod(s, verb, signature)
			if err != nil {
				return nil, fmt.Errorf("the method %s of %s: %w", signature, verb.Pattern, err)
			}
			for _, language := range []httpapi.Languages{httpapi.Python, httpapi.Node, httpapi.Java} {
				if verb.Methods[signature]&language != 0 {
					methods[language] = append(methods[language], m)
				}
			}
		}
	}
	return methods, nil
}

var argumentPattern = regexp.MustCompile(`(\{)?(?:(\w+):)?(\w+)(\?|=true)?`)

func parseMethod(s *source, verb httpapi.Verb, signature string) (method, error) {
	name, list, _ := strings.Cut(signature, "(")
	m := method{Verb: verb, name: name}
	inPath := pathFields(verb.Pattern)
	fields := slices.Concat(inPath, s.fieldsOf(verb.Handler.Query, "query"), s.fieldsOf(verb.Handler.Body, "json"))
	inBraces := false
	for _, parts := range argumentPattern.FindAllStringSubmatch(list, -1) {
		brace, label, fieldName, mark := parts[1], parts[2], parts[3], parts[4]
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == fieldName })
		if i < 0 {
			return m, fmt.Errorf("%s is not in the path, the query or the body", fieldName)
		}
		if i < len(inPath) && i != len(m.arguments) {
			return m, fmt.Errorf("%s is out of place; begin with the parts of the path, in their order", fieldName)
		}
		inBraces = inBraces || brace != ""
		m.arguments = append(m.arguments, argument{
			field: fields[i], label: cmp.Or(label, fieldName), inPath: i < len(inPath),
			constant: mark == "=true", omissible: mark == "?" || inBraces, option: inBraces,
		})
	}
	answer := withoutPointer(verb.Handler.Answer)
	answerFields := s.fieldsOf(answer, "json")
	if len(answerFields) > 0 {
		m.answer, m.result = answer, answer
	}
	if verb.Returns != "" {
		i := slices.IndexFunc(answerFields, func(f field) bool { return f.name == verb.Returns })
		if i < 0 {
			return m, fmt.Errorf("the answer has no field %s", verb.Returns)
		}
		m.result = answerFields[i].goType
	}
	return m, nil
}

// doc is the lines of a method's comment: its summary, and a paragraph for each argument that has a comment.
// spell writes an argument's name as the language does.
func (m *method) doc(spell func(string) string) []string {
	lines := wrap(m.Summary + ".")
	for _, a := range m.arguments {
		if a.comment == "" {
			continue
		}
		text := spell(a.label) + ": " + a.comment
		if rest, found := strings.CutPrefix(a.comment, a.name+" "); found {
			text = spell(a.label) + " " + rest
		}
		lines = append(lines, "")
		lines = append(lines, wrap(text)...)
	}
	return lines
}

func asItIs(name string) string { return name }

var linePattern = regexp.MustCompile(`.{1,104}(?: |$)`)

func wrap(text string) []string { return linePattern.FindAllString(text, -1) }

// indent joins lines, each with a prefix before it and with no space at its end.
func indent(prefix string, lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight(prefix+line, " ") + "\n")
	}
	return out.String()
}

func quoted(values []string, separator string) string {
	var texts []string
	for _, value := range values {
		texts = append(texts, strconv.Quote(value))
	}
	return strings.Join(texts, separator)
}
