//go:build unix && long

package packages

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
)

// Git for Windows sets core.autocrlf=true. The clone is of the last commit, and lacks any change made since.
func TestACloneMadeAsOnWindowsWorks(t *testing.T) {
	t.Parallel()
	if exec.Command("git", "rev-parse", "HEAD").Run() != nil {
		t.Skip("this is not a git repository, so there is nothing to clone")
	}
	clone := t.TempDir()
	output(t, "../..", "git", "clone", "--quiet", "--config", "core.autocrlf=true", ".", clone)
	for line := range strings.Lines(output(t, clone, "git", "ls-files", "--eol")) {
		if strings.Contains(line, "w/crlf") {
			t.Fatalf("a file has CRLF: %s", line)
		}
	}
	output(t, clone, "docker/bin/kafka-storage", "random-uuid")
	output(t, clone, "go", "build", "-o", "bin/", "./cmd/minikafka")
	schema := `syntax = "proto3"; import "google/protobuf/timestamp.proto"; message M { google.protobuf.Timestamp at = 1; }`
	kit.Must(t, os.WriteFile(filepath.Join(clone, "m.proto"), []byte(schema), 0o600))
	output(t, clone, "bin/minikafka", "run", "--schema-registry", "--", "bin/minikafka", "schema", "register", "m", "m.proto")
}
