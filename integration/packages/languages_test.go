//go:build linux && long

package packages

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/integration/kit"
)

// withoutGo is a PATH with every program of this machine's but go and minikafka.
func withoutGo(t *testing.T) string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for i, dir := range dirs {
		programs, _ := os.ReadDir(dir)
		isBarred := func(e os.DirEntry) bool { return e.Name() == "go" || e.Name() == "minikafka" }
		if slices.ContainsFunc(programs, isBarred) {
			dirs[i] = t.TempDir()
			for _, program := range slices.DeleteFunc(programs, isBarred) {
				kit.Must(t, os.Symlink(filepath.Join(dir, program.Name()), filepath.Join(dirs[i], program.Name())))
			}
		}
	}
	return strings.Join(dirs, ":")
}

func TestEachPackageInstallsOutsideTheCheckoutAndRunsItsTestsAndItsExample(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	output(t, "../..", "env", "DIST="+dist, "packages/build")
	env := append(os.Environ(), "PATH="+withoutGo(t), "DIST="+dist, "VERSION="+api.Version)
	for _, c := range []struct{ name, tests, script, want string }{
		{"python", "python/tests", `python3 -m venv venv && . venv/bin/activate &&
			pip -q install "$DIST"/*.whl -r example/requirements.txt pytest-xdist && pytest tests && pytest -n 2 example`, "3 passed"},
		{"node", "node/test", `for dir in tests example; do
			(cd $dir && npm install --silent --include=dev "$DIST/minikafka-$VERSION.tgz" && npm test) || exit; done`, "pass 2"},
		// Maven would take the jars of an earlier build of this version from its cache.
		{"java", "java/test", `rm -rf ~/.m2/repository/io/github/minikafka &&
			mvn -B -ntp -f tests/pom.xml test "-Dminikafka.dist=$DIST" "-Dminikafka.version=$VERSION" &&
			mvn -B -ntp -f example/pom.xml test "-Dminikafka.dist=$DIST"`, "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			kit.Must(t, os.CopyFS(filepath.Join(dir, "tests"), os.DirFS("../../packages/"+c.tests)))
			kit.Must(t, os.CopyFS(filepath.Join(dir, "example"), os.DirFS("../../examples/"+c.name)))
			cmd := exec.CommandContext(t.Context(), "bash", "-c", "! command -v go && "+c.script)
			cmd.Dir, cmd.Env = dir, env
			if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), c.want) {
				t.Fatalf("%v; want %q in:\n%s", err, c.want, out)
			}
		})
	}
}
