package main

import (
	"cmp"
	"fmt"
	"html"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var java = spelling{
	text: "String", boolean: "Boolean", int32: "Integer", int64: "Long", float: "Double", time: "Instant",
	report: "%s", list: "List<%s>", dict: "Map<String, %s>",
}

// zeroMeaning is a sentence such as "0 is the latest". In Java, an overload without the argument does that.
var zeroMeaning = regexp.MustCompile(` 0 is [^.]*\.`)

// unboxed gives the primitive type, if there is one.
func unboxed(kind string) string {
	primitives := map[string]string{"Integer": "int", "Long": "long", "Double": "double", "Boolean": "boolean"}
	return cmp.Or(primitives[kind], kind)
}

// envelopes are the answers that only wrap a result. The methods unwrap them, so users never meet their names.
func envelopes(methods []method) map[string]bool {
	names := map[string]bool{"WrittenBody": true} // Of produce, which is written by hand.
	for _, m := range methods {
		if m.Returns != "" {
			names[nameOf(m.answer)] = true
		}
	}
	return names
}

func javaReports(all reports, hidden map[string]bool) string {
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
		access := "public "
		if hidden[name] {
			access = ""
		}
		fmt.Fprintf(&out, "\n  %srecord %s(%s) {}\n", access, name, strings.Join(components, ","))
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
			m.arguments[i].comment = zeroMeaning.ReplaceAllString(a.comment, "")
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
		result = unboxed(java.within("Reports").of(m.result))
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
