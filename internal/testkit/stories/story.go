// Package stories runs tests that are told as stories: commands, each followed by what it must print.
package stories

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
)

var update = flag.Bool("update", false, "rewrite the stories with what they print")

// Command is one line of a story: a verb, then words and key=value pairs.
type Command struct {
	Verb  string
	Words []string
	Args  map[string]string
}

// Parse reads a command.
func Parse(line string) Command {
	fields := strings.Fields(line)
	c := Command{Verb: fields[0], Args: map[string]string{}}
	for _, field := range fields[1:] {
		if key, value, ok := strings.Cut(field, "="); ok {
			c.Args[key] = value
		} else {
			c.Words = append(c.Words, field)
		}
	}
	return c
}

// Int returns a numeric argument, or otherwise if it is absent.
func (c Command) Int(key string, otherwise int32) int32 {
	n, err := strconv.ParseInt(cmp.Or(c.Args[key], fmt.Sprint(otherwise)), 10, 32)
	if err != nil {
		panic(err)
	}
	return int32(n)
}

// IDs returns an argument that lists node ids, such as isr=1,2.
func (c Command) IDs(key string) (ids []int32) {
	for text := range strings.FieldsFuncSeq(c.Args[key], func(r rune) bool { return r == ',' }) {
		ids = append(ids, Command{Args: map[string]string{key: text}}.Int(key, 0))
	}
	return ids
}

// Run runs each testdata/*.txt in a bubble of its own. In a story, a line is a comment (#), a command, or,
// indented, what the command before it must print. The flag -update rewrites the files with what was printed.
func Run(t *testing.T, begin func(*testing.T) func(Command) []string) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no stories: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { runStory(t, path, begin(t)) })
		})
	}
}

func runStory(t *testing.T, path string, do func(Command) []string) {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := strings.ReplaceAll(string(content), "\r\n", "\n")
	var got strings.Builder
	for line := range strings.Lines(want) {
		if strings.HasPrefix(line, " ") {
			continue
		}
		got.WriteString(line)
		if line != "\n" && !strings.HasPrefix(line, "#") {
			for _, printed := range do(Parse(line)) {
				got.WriteString("    " + printed + "\n")
			}
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if got.String() != want {
		t.Errorf("%s went otherwise:\n%s", path, got.String())
	}
}
