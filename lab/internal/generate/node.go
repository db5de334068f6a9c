package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

var typeScript = spelling{
	text: "string", boolean: "boolean", int32: "number", int64: "number", float: "number", time: "string",
	report: "%s", list: "%s[]", dict: "Record<string, %s>",
}

func nodeReports(all reports) string {
	var out strings.Builder
	out.WriteString("// " + notice + "\n")
	for _, name := range all.names() {
		fmt.Fprintf(&out, "\nexport interface %s {\n", name)
		for _, f := range all[name] {
			format := "  %s: %s;\n"
			if f.optional {
				format = "  %s?: %s;\n"
			} else if f.nullable {
				format = "  %s: %s | null;\n"
			}
			fmt.Fprintf(&out, format, f.name, typeScript.of(f.goType))
		}
		out.WriteString("}\n")
	}
	return out.String()
}

func nodeVerbs(methods []method) string {
	var out strings.Builder
	out.WriteString("// " + notice + `
import { type Duration, type Settings, duration, pairs, texts } from "./http.js";
import type * as reports from "./reports.js";

/** The methods of a cluster that only pass their arguments on. */
export abstract class Verbs {
  /** @internal */
  protected abstract call<T>(route: string, names: (string | number)[], fields: object): Promise<T>;
`)
	for _, m := range methods {
		writeNodeMethod(&out, &m)
	}
	return out.String() + "}\n"
}

func writeNodeMethod(out *strings.Builder, m *method) {
	var parameters, options, names, fields []string
	for _, a := range m.arguments {
		kind, value := nodeArgument(a)
		switch {
		case a.constant:
		case a.option:
			options = append(options, a.label+"?: "+kind)
		case a.omissible:
			parameters = append(parameters, a.label+"?: "+kind)
		default:
			parameters = append(parameters, a.label+": "+kind)
		}
		if a.inPath {
			names = append(names, value)
		} else {
			fields = append(fields, a.name+": "+value)
		}
		if a.option && a.label != a.name {
			fields = append(fields, a.label+": undefined")
		}
	}
	if len(options) > 0 {
		parameters = append(parameters, "options: { "+strings.Join(options, "; ")+" } = {}")
	}
	// The broker gets all options, so that it refuses a misspelt one. A lone option, such as a timeout, is picked out
	// instead, so that a caller may pass an object that serves other methods too.
	if len(options) > 1 {
		fields = slices.Insert(fields, 0, "...options")
	}
	sent := fmt.Sprintf("(%q, [%s], {%s})", m.Pattern, strings.Join(names, ", "), strings.Join(fields, ", "))
	result, call := "void", "await this.call"+sent
	if m.answer != nil {
		result = typeScript.within("reports").of(m.result)
		call = "return this.call" + sent
	}
	if m.Returns != "" {
		call = fmt.Sprintf("return (await this.call<reports.%s>%s).%s", nameOf(m.answer), sent, m.Returns)
	}
	fmt.Fprintf(out, "\n  /**\n%s   */\n", indent("   * ", m.doc(asItIs)))
	fmt.Fprintf(out, "  async %s(%s): Promise<%s> {\n    %s;\n  }\n", m.name, strings.Join(parameters, ", "), result, call)
}

// nodeArgument gives an argument's type, and the expression that is sent.
func nodeArgument(a argument) (kind, value string) {
	value = a.label
	if a.option {
		value = "options." + a.label
	}
	switch {
	case a.constant:
		return "", "true"
	case a.goType == durationType:
		return "Duration", "duration(" + value + ")"
	case a.goType.Kind() == reflect.Map && a.inQuery:
		return "Settings", "pairs(" + value + ")"
	case a.goType.Kind() == reflect.Map:
		return "Settings", "texts(" + value + ")"
	case len(a.enum) > 0:
		return quoted(a.enum, " | "), value
	}
	return typeScript.of(a.goType), value
}
