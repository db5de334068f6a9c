// Package layering keeps the packages in the order that docs/architecture.md gives them.
package layering

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/minikafka/minikafka/"

// Each may import only itself and what comes before it.
var layers = []string{
	"internal", "config", "protocol/record", "protocol", "internal/metadata", "internal/scram",
	"log", "replication", "broker", "lab", "cmd",
}

// layerOf goes by the nearest folder that is listed. It is -1 for a package outside them all.
func layerOf(pkg string) int {
	for dir, ours := strings.CutPrefix(pkg, module); ours && dir != "."; dir = path.Dir(dir) {
		if i := slices.Index(layers, dir); i >= 0 {
			return i
		}
	}
	return -1
}

func TestPackagesImportOnlyWhatStandsAboveThem(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil || !strings.Contains(string(out), module+"broker ") {
		t.Fatalf("go list gave %.100q: %v", out, err)
	}
	for line := range strings.Lines(string(out)) {
		pkg, imports := strings.Fields(line)[0], strings.Fields(line)[1:]
		if layerOf(pkg) < 0 {
			continue
		}
		for _, imported := range imports {
			raft := strings.Contains(imported, "hashicorp/raft") || strings.Contains(imported, "bbolt")
			switch {
			case layerOf(imported) > layerOf(pkg), strings.HasPrefix(imported, module+"integration"):
				t.Errorf("%s imports %s, which stands below it", pkg, imported)
			case raft && pkg != module+"replication/internal/quorum":
				t.Errorf("%s imports %s, which only package quorum may know", pkg, imported)
			case imported == "C" || strings.HasSuffix(imported, "/kfake"):
				t.Errorf("%s imports %s", pkg, imported)
			}
		}
	}
}
