package main

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var python = spelling{
	text: "str", boolean: "bool", int32: "int", int64: "int", float: "float", time: "datetime",
	report: "%s", list: "list[%s]", dict: "dict[str, %s]",
}

var capitalPattern = regexp.MustCompile(`[A-Z]`)

// pythonName writes sizeBytes as size_bytes, and a keyword such as from as from_.
func pythonName(name string) string {
	if slices.Contains([]string{"as", "class", "except", "for", "from", "if", "import", "in", "is", "with"}, name) {
		return name + "_"
	}
	return strings.ToLower(capitalPattern.ReplaceAllString(name, "_$0"))
}

func pythonReports(all reports) string {
	var out strings.Builder
	out.WriteString("# " + notice + `
"""What the verbs and reports return."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
`)
	for _, name := range all.names() {
		fmt.Fprintf(&out, "\n\n@dataclass(frozen=True, kw_only=True)\nclass %s:\n", name)
		for _, f := range all[name] {
			kind := python.of(f.goType)
			switch container, _, isContainer := strings.Cut(kind, "["); {
			case f.optional && isContainer:
				kind += " = field(default_factory=" + container + ")"
			case f.optional && kind == "bool":
				kind += " = False"
			case f.optional || f.nullable:
				kind += " | None = None"
			}
			fmt.Fprintf(&out, "    %s: %s\n", pythonName(f.name), kind)
		}
	}
	return out.String()
}

func pythonVerbs(methods []method) string {
	var out strings.Builder
	out.WriteString("# " + notice + `
"""The methods of a cluster that only pass their arguments on."""

from collections.abc import Sequence
from typing import Literal

from minikafka import reports
from minikafka._http import Api, Duration, Settings, duration, listed, pairs, texts


class Verbs:
    _api: Api
`)
	for _, m := range methods {
		writePythonMethod(&out, &m)
	}
	return out.String()
}

func writePythonMethod(out *strings.Builder, m *method) {
	answer, result, pick := "object", "None", ""
	if m.answer != nil {
		answer = python.within("reports").of(m.answer)
		result = python.within("reports").of(m.result)
	}
	if m.Returns != "" {
		pick = "." + pythonName(m.Returns)
	}
	parameters := []string{"self,"}
	sent := []string{answer + ",", strconv.Quote(m.Pattern) + ","}
	var fields []string
	for _, a := range m.arguments {
		if a.option && !slices.Contains(parameters, "*,") {
			parameters = append(parameters, "*,")
		}
		kind, value := pythonArgument(a)
		if !a.constant {
			parameters = append(parameters, pythonName(a.label)+": "+kind+",")
		}
		if a.inPath {
			sent = append(sent, value+",")
		} else {
			fields = append(fields, fmt.Sprintf("    %q: %s,", a.name, value))
		}
	}
	if len(fields) > 0 {
		sent = slices.Concat(sent, []string{"**{"}, fields, []string{"},"})
	}
	call := "self._api.call(\n" + indent("            ", sent) + "        )" + pick
	if m.answer != nil {
		call = "return " + call
	}
	fmt.Fprintf(out, "\n    def %s(\n%s    ) -> %s:\n", pythonName(m.name), indent("        ", parameters), result)
	fmt.Fprintf(out, "        \"\"\"\n%s        \"\"\"\n        %s\n", indent("        ", m.doc(pythonName)), call)
}

// pythonArgument gives an argument's type with its default, and the expression that is sent.
func pythonArgument(a argument) (kind, value string) {
	value = pythonName(a.label)
	byDefault := " | None = None"
	switch {
	case a.constant:
		value = "True"
	case a.goType == durationType:
		kind, value = "Duration", "duration("+value+")"
	case a.goType.Kind() == reflect.Map && a.inQuery:
		kind, value = "Settings", "pairs("+value+")"
	case a.goType.Kind() == reflect.Map:
		kind, value = "Settings", "texts("+value+")"
	case a.goType.Kind() == reflect.Slice:
		kind, value = fmt.Sprintf("%s | Sequence[%[1]s]", python.of(a.goType.Elem())), "listed("+value+")"
		byDefault = " = ()"
	case a.goType.Kind() == reflect.Bool:
		kind = "bool"
		byDefault = " = False"
	case len(a.enum) > 0:
		kind = "Literal[" + quoted(a.enum, ", ") + "]"
	default:
		kind = python.of(a.goType)
	}
	if a.omissible {
		kind += byDefault
	}
	return kind, value
}
