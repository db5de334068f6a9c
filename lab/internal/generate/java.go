package main

import (
	"cmp"
	"fmt"
	"html"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

var java = spelling{
	text: "String", boolean: "Boolean", int32: "Integer", int64: "Long", float: "Double", time: "Instant",
	report: "%s", list: "List<%s>", dict: "Map<String, %s>",
}

// unboxed gives the primitive type, if there is one.
func unboxed(kind string) string {
	primitives := map[string]string{"Integer": "int", "Long": "long", "Double": "double", "Boolean": "boolean"}
	return cmp.Or(primitives[kind], kind)
}

func javaReports(all reports) string {
	var out strings.Builder
	out.WriteString("// " + notice + `
package io.github.minikafka;

import java.time.Instant;
import java.util.List;
import java.util.Map;

/** What the verbs and reports return. Later versions add components, so read these and do not construct them. */
public final class Reports {
  private Reports() {}
`)
	for _, name := range all.names() {
		var components []string
		for _, f := range all[name] {
			kind := java.of(f.goType)
			if kind == "Boolean" || !f.optional && !f.nullable {
				kind = unboxed(kind)
			}
			components = append(components, "\n      "+kind+" "+f.name)
		}
		fmt.Fprintf(&out, "\n  public record %s(%s) {}\n", name, strings.Join(components, ","))
	}
	return out.String() + "}\n"
}

func javaVerbs(methods []method) string {
	var out strings.Builder
	out.WriteString("// " + notice + `
package io.github.minikafka;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The methods of a {@link Cluster} that only pass their arguments on. */
public abstract class Verbs {
  final Api api;

  Verbs(Api api) {
    this.api = api;
  }
`)
	for _, m := range methods {
		m.arguments = slices.DeleteFunc(slices.Clone(m.arguments), func(a argument) bool { return a.option })
		for i, a := range m.arguments {
			if a.goType.Kind() == reflect.Map && a.inQuery {
				m.arguments[i].goType = reflect.TypeFor[[]string]()
				m.arguments[i].comment += " Each is KEY=VALUE."
			}
		}
		writeJavaMethod(&out, &m)
	}
	return out.String() + "}\n"
}

func writeJavaMethod(out *strings.Builder, m *method) {
	var parameters, names, fields []string
	for i, a := range m.arguments {
		kind, value := javaArgument(a, i == len(m.arguments)-1)
		if !a.constant {
			parameters = append(parameters, kind+" "+a.label)
		}
		if a.inPath {
			names = append(names, ", "+value)
		} else {
			fields = append(fields, strconv.Quote(a.name), value)
		}
	}
	sent := fmt.Sprintf("%q, Api.fields(%s)%s", m.Pattern, strings.Join(fields, ", "), strings.Join(names, ""))
	result, call := "void", "this.api.call(Object.class, "+sent+")"
	if m.answer != nil {
		result = java.within("Reports").of(m.result)
		call = "return this.api.call(Reports." + nameOf(m.answer) + ".class, " + sent + ")"
	}
	if m.Returns != "" {
		call += "." + m.Returns + "()"
	}
	doc := strings.ReplaceAll(html.EscapeString(indent("   * ", m.doc(asItIs))), "   *\n   * ", "   *\n   * <p>")
	fmt.Fprintf(out, "\n  /**\n%s   */\n", strings.ReplaceAll(doc, "&#39;", "'"))
	fmt.Fprintf(out, "  public %s %s(%s) {\n    %s;\n  }\n", result, m.name, strings.Join(parameters, ", "), call)
}

// javaArgument gives an argument's type, and the expression that is sent.
func javaArgument(a argument, isLast bool) (kind, value string) {
	t := a.goType
	switch {
	case a.constant:
		return "", "true"
	case t == durationType:
		return "Duration", "Api.text(" + a.label + ")"
	case t.Kind() == reflect.Slice && isLast:
		return java.of(t.Elem()) + "...", "List.of(" + a.label + ")"
	case t.Kind() == reflect.Int:
		return "int", a.label
	}
	return unboxed(java.of(t)), a.label
}
