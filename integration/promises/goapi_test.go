//go:build unix && long

package promises

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	module  = "github.com/minikafka/minikafka"
	apidiff = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5"
	export  = "testdata/go-api.export.gz"
)

func output(t *testing.T, dir, name string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	cmd.Env = append(os.Environ(), "GOFLAGS=-trimpath -buildvcs=false") // Keeps this machine's paths out of the export.
	out, err := cmd.Output()
	must(t, err)
	return out
}

func TestExportedGoNamesRemain(t *testing.T) {
	unpacked := filepath.Join(t.TempDir(), "export")
	if *release {
		output(t, "../..", "go", "run", apidiff, "-m", "-w", unpacked, module)
		must(t, os.WriteFile(export, output(t, ".", "gzip", "-9nc", unpacked), 0o644))
	}
	must(t, os.WriteFile(unpacked, output(t, ".", "gzip", "-dc", export), 0o644))
	for change := range strings.Lines(string(output(t, "../..", "go", "run", apidiff, "-m", "-incompatible", unpacked, module))) {
		if !strings.Contains(change, "/integration/") { // The helpers of these tests are no part of the product.
			t.Error(strings.TrimSpace(change))
		}
	}
}
