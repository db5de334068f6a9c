//go:build unix

package script

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
)

// Lines returns the lines that are not blank.
func Lines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

// Sorted sorts lines in place and returns them.
func Sorted(lines []string) []string {
	slices.Sort(lines)
	return lines
}

// Differ returns an error unless got is want.
func Differ(what string, got []string, want ...string) error {
	if slices.Equal(got, want) {
		return nil
	}
	return fmt.Errorf("%s:\n got %.2000s\nwant %.2000s", what, fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
}

// Same reports a difference and lets the test go on.
func Same(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if err := Differ(what, got, want...); err != nil {
		t.Error(err)
	}
}

// Mentions reports each part that the text lacks.
func Mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("the output lacks %q", part)
		}
	}
}

// Having keeps the lines that hold a whole word.
func Having(word string, lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !slices.Contains(strings.Fields(line), word) })
}

// Table reads output that has a heading line, and returns the named columns of each row, joined by spaces and sorted.
func Table(out string, columns ...string) []string {
	var heading, rows []string
	for _, line := range Lines(out) {
		cells := strings.Fields(line)
		if slices.Contains(cells, columns[0]) {
			heading = cells
			continue
		}
		var row []string
		for _, column := range columns {
			if i := slices.Index(heading, column); i >= 0 && i < len(cells) {
				row = append(row, cells[i])
			}
		}
		if row != nil {
			rows = append(rows, strings.Join(row, " "))
		}
	}
	return Sorted(rows)
}

// Described reads kafka-topics.sh --describe. Each line that has all the named fields gives their values, joined by
// spaces.
func Described(out string, names ...string) []string {
	var rows []string
	for _, line := range Lines(out) {
		fields := map[string]string{}
		for field := range strings.SplitSeq(line, "\t") {
			name, value, _ := strings.Cut(field, ":")
			fields[name] = strings.TrimSpace(value)
		}
		var row []string
		for _, name := range names {
			if value, ok := fields[name]; ok {
				row = append(row, value)
			}
		}
		if len(row) == len(names) {
			rows = append(rows, strings.Join(row, " "))
		}
	}
	return rows
}

var configLine = regexp.MustCompile(`(?m)^  ([^=\s]+)=(.*) sensitive=\w+ synonyms=\{(.*)\}$`)

// Configs reads kafka-configs.sh --describe as sorted "key=value" lines: those of the given keys, or else all.
func Configs(out string, keys ...string) []string {
	var configs []string
	for _, m := range configLine.FindAllStringSubmatch(out, -1) {
		if len(keys) == 0 || slices.Contains(keys, m[1]) {
			configs = append(configs, m[1]+"="+m[2])
		}
	}
	return Sorted(configs)
}

// Synonyms returns the "SOURCE:key=value" layers that kafka-configs.sh shows for a key, the one in force first.
func Synonyms(out, key string) []string {
	for _, m := range configLine.FindAllStringSubmatch(out, -1) {
		if m[1] == key && m[3] != "" {
			return strings.Split(m[3], ", ")
		}
	}
	return nil
}

// JSON decodes the lines that hold a JSON object.
func JSON[V any](t testing.TB, out string) []V {
	t.Helper()
	var values []V
	for _, line := range Lines(out) {
		if strings.HasPrefix(line, "{") && strings.HasSuffix(line, "}") {
			var v V
			kit.Must(t, json.Unmarshal([]byte(line), &v))
			values = append(values, v)
		}
	}
	return values
}
