package lessons

import (
	"maps"
	"regexp"
	"strings"
	"testing"
)

var npmArchive = regexp.MustCompile(`npm install .*?(\S+\.tgz)`)

// npm reads dist/NAME.tgz as the repository NAME.tgz of GitHub's user dist.
func TestNpmIsGivenThePackageAsAPath(t *testing.T) {
	all := pages(t, "docs/*/*.md")
	maps.Copy(all, pages(t, "*.md"))
	seen := 0
	for name, text := range all {
		for _, found := range npmArchive.FindAllStringSubmatch(text, -1) {
			seen++
			if path := found[1]; !strings.HasPrefix(path, "./") && !strings.HasPrefix(path, "../") {
				t.Errorf("%s: npm would look for %s on GitHub; begin it with ./", name, path)
			}
		}
	}
	if seen == 0 {
		t.Error("no page says how to install the Node package")
	}
}
