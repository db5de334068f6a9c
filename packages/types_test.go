package packages

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

const generated = `Code generated from openapi.json by "go test ./packages -update". DO NOT EDIT.`

// report is an object that the API answers with.
type report struct {
	name   string
	fields []field
}

type field struct {
	name               string
	schema             *openapi3.SchemaRef
	optional, nullable bool
}

// reportsOf leaves out records, for which each package has a type of its own with bytes.
func reportsOf(doc *openapi3.T) (reports []report) {
	found := map[string]*openapi3.Schema{}
	var visit func(*openapi3.SchemaRef)
	visit = func(s *openapi3.SchemaRef) {
		if s == nil || path.Base(s.Ref) == "RecordsPage" {
			return
		}
		if s.Ref != "" && len(s.Value.Properties) > 0 {
			found[path.Base(s.Ref)] = s.Value
		}
		for _, inner := range slices.AppendSeq([]*openapi3.SchemaRef{s.Value.Items, s.Value.AdditionalProperties.Schema}, maps.Values(s.Value.Properties)) {
			visit(inner)
		}
	}
	for _, item := range doc.Paths.Map() {
		for _, op := range item.Operations() {
			if answer := op.Responses.Status(http.StatusOK).Value.Content["application/json"]; answer != nil {
				visit(answer.Schema)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		r, s := report{name: name}, found[name]
		for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
			r.fields = append(r.fields, field{key, s.Properties[key], !slices.Contains(s.Required, key), s.Properties[key].Value.Nullable})
		}
		reports = append(reports, r)
	}
	return reports
}

// spelling is how a language writes each of OpenAPI's types, formats, "list" and "map".
type spelling map[string]string

func (sp spelling) of(ref *openapi3.SchemaRef) string {
	switch s := ref.Value; {
	case len(s.Properties) > 0:
		return path.Base(ref.Ref)
	case s.Items != nil:
		return fmt.Sprintf(sp["list"], sp.of(s.Items))
	case s.AdditionalProperties.Schema != nil:
		return fmt.Sprintf(sp["map"], sp.of(s.AdditionalProperties.Schema))
	case sp[s.Format] != "":
		return sp[s.Format]
	default:
		return sp[s.Type.Slice()[0]]
	}
}

func python(reports []report) string {
	sp := spelling{"string": "str", "integer": "int", "number": "float", "boolean": "bool", "date-time": "datetime", "list": "list[%s]", "map": "dict[str, %s]"}
	var out strings.Builder
	out.WriteString("# " + generated + "\n\"\"\"What the verbs and reports return.\"\"\"\n\nfrom __future__ import annotations\n\n" +
		"from dataclasses import dataclass, field\nfrom datetime import datetime\n")
	for _, r := range reports {
		fmt.Fprintf(&out, "\n\n@dataclass(frozen=True, kw_only=True)\nclass %s:\n", r.name)
		for _, f := range r.fields {
			name, kind := strings.ToLower(regexp.MustCompile(`[A-Z]`).ReplaceAllString(f.name, "_$0")), sp.of(f.schema)
			if slices.Contains([]string{"from", "with", "except"}, name) {
				name += "_"
			}
			switch container, _, isContainer := strings.Cut(kind, "["); {
			case f.optional && isContainer:
				kind += " = field(default_factory=" + container + ")"
			case f.optional && kind == "bool":
				kind += " = False"
			case f.optional || f.nullable:
				kind += " | None = None"
			}
			fmt.Fprintf(&out, "    %s: %s\n", name, kind)
		}
	}
	return out.String()
}

func typeScript(reports []report) string {
	sp := spelling{"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "list": "%s[]", "map": "Record<string, %s>"}
	var out strings.Builder
	out.WriteString("// " + generated + "\n")
	for _, r := range reports {
		fmt.Fprintf(&out, "\nexport interface %s {\n", r.name)
		for _, f := range r.fields {
			name, kind := f.name, sp.of(f.schema)
			if f.optional {
				name += "?"
			} else if f.nullable {
				kind += " | null"
			}
			fmt.Fprintf(&out, "  %s: %s;\n", name, kind)
		}
		out.WriteString("}\n")
	}
	return out.String()
}

func java(reports []report) string {
	sp := spelling{
		"string": "String", "int32": "Integer", "int64": "Long", "number": "Double", "boolean": "Boolean", "date-time": "Instant",
		"list": "List<%s>", "map": "Map<String, %s>",
	}
	primitives := map[string]string{"Integer": "int", "Long": "long", "Double": "double", "Boolean": "boolean"}
	var out strings.Builder
	out.WriteString("// " + generated + "\npackage io.github.minikafka;\n\nimport java.time.Instant;\nimport java.util.List;\nimport java.util.Map;\n\n" +
		"/** What the verbs and reports return. Later versions add components, so read these and do not construct them. */\n" +
		"public final class Reports {\n  private Reports() {}\n")
	for _, r := range reports {
		var components []string
		for _, f := range r.fields {
			kind := sp.of(f.schema)
			if primitive := primitives[kind]; primitive == "boolean" || primitive != "" && !f.optional && !f.nullable {
				kind = primitive
			}
			components = append(components, "\n      "+kind+" "+f.name)
		}
		fmt.Fprintf(&out, "\n  public record %s(%s) {}\n", r.name, strings.Join(components, ","))
	}
	return out.String() + "}\n"
}

func TestTheGeneratedTypesFollowTheAPI(t *testing.T) {
	reports := reportsOf(loadAPI(t))
	for file, want := range map[string]string{
		"python/minikafka/reports.py": python(reports), "node/src/reports.ts": typeScript(reports),
		"java/src/main/java/io/github/minikafka/Reports.java": java(reports),
	} {
		if *update {
			must(t, os.WriteFile(file, []byte(want), 0o644))
		}
		got, err := os.ReadFile(file)
		if must(t, err); strings.ReplaceAll(string(got), "\r", "") != want {
			t.Errorf("%s is out of date; run go test ./packages -update", file)
		}
	}
}
