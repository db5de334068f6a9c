// Package layering keeps the packages in the order that docs/architecture.md gives them.
package layering

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/minikafka/minikafka/"

// Each may import only itself and what comes before it.
var layers = []string{
	"internal", "config", "protocol/record", "protocol", "internal/metadata", "log", "replication", "broker", "lab", "cmd",
}

func layerOf(pkg string) int {
	if i := slices.Index(layers, strings.TrimPrefix(pkg, module)); i >= 0 {
		return i
	}
	return slices.IndexFunc(layers, func(l string) bool { return strings.HasPrefix(pkg+"/", module+l+"/") })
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
