package importer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFolderInTheMiddleOfAReplacementIsRefused(t *testing.T) {
	for _, name := range []string{"minikafka-7.staged", "minikafka-7.plan"} {
		dir := t.TempDir()
		if err := os.Mkdir(filepath.Join(dir, name), 0o755); err != nil {
			t.Fatal(err)
		}
		if _, err := surveyAll([]string{dir}, nil); err == nil || !strings.Contains(err.Error(), "or remove "+name) {
			t.Errorf("beside %s: got %v", name, err)
		}
	}
}
