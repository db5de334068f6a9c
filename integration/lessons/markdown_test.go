// Package lessons runs the commands of the README, the guides and the lessons from the Markdown, and checks the outputs
// that they promise.
package lessons

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

// notRunHere holds the guides whose commands need more than a broker and Kafka's scripts.
var notRunHere = []string{
	"security.md", // Package security runs its blocks.
	"packages.md", // Package packages builds and installs each package.
	"java.md",     // Package packages runs its examples.
	"docker.md",   // It needs a container engine. Package packages tests the image.
}

// illustration matches the blocks of a guide that are only there to be read.
var illustration = regexp.MustCompile("(?ms)^```(console|diff|go|json|properties)\n.*?^```$")

// step is a block of commands, with the block of output that follows it.
type step struct {
	mode    string // Empty, repeat, window or stopped.
	script  string
	promise []string
	exactly bool
}

func (s step) startsBroker() bool {
	return strings.HasPrefix(s.script, "minikafka --") && len(linesOf(s.script)) == 1
}

// pages returns the text of the files that match a pattern, by their paths from the root.
func pages(t *testing.T, pattern string) map[string]string {
	t.Helper()
	files := os.DirFS(root)
	names, err := fs.Glob(files, pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	texts := map[string]string{}
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			t.Fatal(err)
		}
		texts[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return texts
}

func lessons(t *testing.T) map[string]string { return pages(t, "docs/lessons/[0-9]*.md") }

// guides returns those that are run, without their illustrations.
func guides(t *testing.T) map[string]string {
	texts := map[string]string{}
	for name, text := range pages(t, "docs/guides/*.md") {
		if !slices.Contains(notRunHere, path.Base(name)) {
			texts[name] = illustration.ReplaceAllString(text, "")
		}
	}
	return texts
}

func stepsOf(t *testing.T, markdown string) (steps []step) {
	t.Helper()
	for _, block := range regexp.MustCompile("(?ms)^```(.*?)\n(.*?)^```$").FindAllStringSubmatch(markdown, -1) {
		kind, last := block[1], len(steps)-1
		canPromise := last >= 0 && !steps[last].startsBroker() && steps[last].mode != "window" && steps[last].promise == nil
		switch {
		case slices.Contains([]string{"sh", "sh repeat", "sh window", "sh stopped"}, kind):
			steps = append(steps, step{mode: strings.TrimSpace(kind[len("sh"):]), script: block[2]})
		case (kind == "text" || kind == "text exactly") && canPromise:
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

func TestEachLessonStartsABrokerAndEndsAtTheCode(t *testing.T) {
	for name, text := range lessons(t) {
		if first := stepsOf(t, text)[0]; !first.startsBroker() {
			t.Errorf("%s starts with %q", name, first.script)
		}
		if _, end, _ := strings.Cut(text, "\n## The code\n"); !strings.Contains(end, ".go)") {
			t.Errorf("%s does not end at the code", name)
		}
	}
}

func TestEachGuideAsksAQuestionAndOpensWithACommand(t *testing.T) {
	for name, text := range pages(t, "docs/guides/*.md") {
		if title, _, _ := strings.Cut(text, "\n"); !strings.HasSuffix(title, "?") {
			t.Errorf("%s has the title %q", name, title)
		}
		if opening, _, _ := strings.Cut(text, "\n## "); !strings.Contains(opening, "```sh\n") {
			t.Errorf("%s has no command before its first section", name)
		}
	}
	for _, text := range guides(t) {
		stepsOf(t, text) // It fails on a block that nothing would check.
	}
}
