// Package layering keeps the packages in the order that docs/internals/architecture.md gives them.
package layering

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/minikafka/minikafka/"

// From the lowest up. Each may import only itself and what comes before it.
var layers = []string{
	"internal", "config", "internal/keystore", "protocol/record", "protocol", "internal/metadata", "internal/traffic", "internal/refusal",
	"internal/testkit", "log", "replication", "broker", "api", "internal/capacity", "internal/project", "internal/handoff",
	"internal/bulk", "internal/reading",
	"registry", "lab", "internal/testkit/labtest", "cmd",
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

// reachesIntoNodes reports an import by which a part of the lab goes round packages nodes and inspect. Package snapshot
// may import log, for the copies that an archive lists.
func reachesIntoNodes(pkg, imported string) bool {
	part, inLab := strings.CutPrefix(pkg, module+"lab")
	switch imported {
	case module + "broker", module + "replication":
		return inLab && part != "/internal/nodes" && part != "/internal/inspect"
	case module + "log":
		return inLab && !slices.Contains([]string{"/internal/nodes", "/internal/inspect", "/internal/snapshot"}, part)
	}
	return false
}

func TestTheLabsTypesTakeOnlyNamesFromTheLog(t *testing.T) {
	face, _ := filepath.Glob("../../lab/*.go")
	types, _ := filepath.Glob("../../api/*.go")
	for _, file := range append(face, types...) {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, use := range regexp.MustCompile(`\blog\.[A-Z]\w*`).FindAllString(string(source), -1) {
			if !strings.HasSuffix(file, "_test.go") && !slices.Contains([]string{"log.Reason", "log.Action", "log.Mistake"}, use) {
				t.Errorf("%s uses %s", file, use)
			}
		}
	}
}

func TestPackagesImportOnlyLowerLayers(t *testing.T) {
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
				t.Errorf("%s imports %s, which is in a higher layer", pkg, imported)
			case raft && pkg != module+"replication/internal/quorum":
				t.Errorf("%s imports %s, which only package quorum may know", pkg, imported)
			case reachesIntoNodes(pkg, imported):
				t.Errorf("%s imports %s; in the lab, only nodes and inspect may", pkg, imported)
			case imported == "C" || strings.HasSuffix(imported, "/kfake"):
				t.Errorf("%s imports %s", pkg, imported)
			}
		}
	}
}
