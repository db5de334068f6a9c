package lessons

import (
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`) // One without a scheme.
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(markdown string) (anchors []string) {
	for _, found := range heading.FindAllStringSubmatch(markdown, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(found[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestEveryLinkLeadsSomewhereAndEveryPageIsLinked(t *testing.T) {
	all := pages(t, "docs/*/*.md")
	unlinked := maps.Clone(all)
	maps.Copy(all, pages(t, "*.md"))
	maps.Copy(all, pages(t, "integration/README.md"))
	for name, text := range all {
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := name, found[2]
			if found[1] != "" {
				target = path.Join(path.Dir(name), found[1])
				delete(unlinked, target)
			}
			if _, err := os.Stat(path.Join(root, target)); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(all[target]), anchor) {
				t.Errorf("%s: %s has no heading #%s", name, target, anchor)
			}
		}
	}
	for name := range unlinked {
		t.Errorf("nothing links to %s", name)
	}
}
