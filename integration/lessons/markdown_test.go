// Package lessons runs the commands of docs/lessons from the Markdown, and checks the outputs that it promises.
package lessons

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const folder = "../../docs/lessons"

// step is a block of commands, with the block of output that follows it.
type step struct {
	mode    string // Empty, repeat or window.
	script  string
	promise []string
	exactly bool
}

// lessons returns the text of each lesson, by its file's name.
func lessons(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "[0-9]*.md"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("there are no lessons in %s: %v", folder, err)
	}
	texts := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[filepath.Base(path)] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return texts
}

func stepsOf(t *testing.T, markdown string) (steps []step) {
	t.Helper()
	for _, block := range regexp.MustCompile("(?ms)^```(.*?)\n(.*?)^```$").FindAllStringSubmatch(markdown, -1) {
		switch kind, last := block[1], len(steps)-1; {
		case kind == "sh" || kind == "sh repeat" || kind == "sh window":
			steps = append(steps, step{mode: strings.TrimSpace(kind[len("sh"):]), script: block[2]})
		case (kind == "text" || kind == "text exactly") && last > 0 && steps[last].mode != "window" && steps[last].promise == nil:
			steps[last].promise, steps[last].exactly = linesOf(block[2]), kind != "text"
		default:
			t.Fatalf("nothing would check this block:\n%s", block[0])
		}
	}
	return steps
}

func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

// keptBy reports whether an output has the promised lines, in order.
func (s step) keptBy(output string) bool {
	lines := linesOf(output)
	if s.exactly && len(lines) != len(s.promise) {
		return false
	}
	for _, promised := range s.promise {
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(promised), "…", ".*") + "$")
		i := slices.IndexFunc(lines, pattern.MatchString)
		if i < 0 {
			return false
		}
		lines = lines[i+1:]
	}
	return true
}

func TestAPromiseIsKeptOnlyByItsLinesInOrder(t *testing.T) {
	loose, exact := step{promise: []string{"a … c", "d"}}, step{promise: []string{"d"}, exactly: true}
	for output, want := range map[string][2]bool{
		"x\na  b b\tc\nd\n": {true, false}, "d\na b c\n": {false, false}, "a b c\ndd\n": {false, false}, "d\n": {false, true},
	} {
		if got := [2]bool{loose.keptBy(output), exact.keptBy(output)}; got != want {
			t.Errorf("%q gives %v, want %v", output, got, want)
		}
	}
}

func TestEachLessonStartsABrokerAndEndsAtCodeThatExists(t *testing.T) {
	for name, text := range lessons(t) {
		if first := stepsOf(t, text)[0].script; !strings.HasPrefix(first, "minikafka --") || len(linesOf(first)) != 1 {
			t.Errorf("%s starts with %q", name, first)
		}
		if _, end, _ := strings.Cut(text, "\n## The code\n"); !strings.Contains(end, ".go)") {
			t.Errorf("%s does not end at the code", name)
		}
		for _, link := range regexp.MustCompile(`\]\((\.\./[^)#]+)`).FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(folder, link[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
