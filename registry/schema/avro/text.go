package avro

import (
	"regexp"
	"strings"
	"sync"

	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

var stringOrComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*.*?\*/`)
})

// withoutComments drops those that Java's library allows, and keeps the numbers of the lines.
func withoutComments(text string) string {
	if !strings.Contains(text, "/") {
		return text
	}
	return stringOrComment().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return " " + strings.Repeat("\n", strings.Count(match, "\n"))
	})
}

// NamesIn lists the full names of the types that a text defines, in order. It needs none of those that the text uses.
func NamesIn(text string) []string {
	tree, _ := jsontree.Parse(withoutComments(text))
	return appendNames(nil, tree, "")
}

func appendNames(names []string, v *jsontree.Value, space string) []string {
	if v == nil {
		return names
	}
	switch v.Get("type").Str() {
	case "record", "error", "enum", "fixed":
		if own := v.Get("namespace"); own.Is(jsontree.String) {
			space = own.Text
		}
		defined := nameIn(space, v.Get("name").Str())
		names, space = append(names, defined.String()), defined.space
	}
	for _, item := range v.Items() {
		names = appendNames(names, item, space)
	}
	for _, key := range []string{"fields", "type", "items", "values"} {
		names = appendNames(names, v.Get(key), space)
	}
	return names
}
