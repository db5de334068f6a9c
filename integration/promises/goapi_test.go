//go:build unix && long

package promises

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// apidiff runs the tool on the whole module.
func apidiff(t *testing.T, flags ...string) string {
	t.Helper()
	args := append([]string{"run", "golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5", "-m"}, flags...)
	cmd := exec.CommandContext(t.Context(), "go", append(args, "github.com/minikafka/minikafka")...)
	cmd.Dir, cmd.Stderr = "../..", t.Output()
	cmd.Env = append(os.Environ(), "GOFLAGS=-trimpath -buildvcs=false") // Keeps this machine's paths out of the export.
	out, err := cmd.Output()
	must(t, err)
	return string(out)
}

func TestExportedGoNamesRemain(t *testing.T) {
	const export = "integration/promises/testdata/go-api.export"
	if *release {
		apidiff(t, "-w", export)
	}
	for change := range strings.Lines(apidiff(t, "-incompatible", export)) {
		if !strings.Contains(change, "/integration/") { // The helpers of these tests are no part of the product.
			t.Error(strings.TrimSpace(change))
		}
	}
}
