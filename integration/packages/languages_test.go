//go:build linux && long

package packages

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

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

// requestLine is how the JDK logs a request. The tests in Python and Node print theirs likewise.
var requestLine = regexp.MustCompile(`REQUEST: (\S+) ([A-Z]+)`)

// uncalledRoutes are the verbs of openapi.json that no request in a test's output was for. Each verb of a node counts.
func uncalledRoutes(t *testing.T, output string) []string {
	doc, err := openapi3.NewLoader().LoadFromFile("../../lab/internal/httpapi/openapi.json")
	kit.Must(t, err)
	var routes []string
	for path, item := range doc.Paths.Map() {
		if path == "/healthz" || path == "/v1/openapi.json" { // They are no verbs, and the packages have no method for them.
			continue
		}
		for method, op := range item.Operations() {
			verb := op.Parameters.GetByInAndName("path", "verb")
			if verb == nil {
				routes = append(routes, method+" "+path)
				continue
			}
			for _, name := range verb.Schema.Value.Enum {
				routes = append(routes, method+" "+strings.Replace(path, "{verb}", name.(string), 1))
			}
		}
	}
	mux := http.NewServeMux()
	for _, route := range routes {
		mux.Handle(route, http.NotFoundHandler())
	}
	for _, request := range requestLine.FindAllStringSubmatch(output, -1) {
		_, called := mux.Handler(httptest.NewRequestWithContext(t.Context(), request[2], request[1], nil))
		routes = slices.DeleteFunc(routes, func(route string) bool { return route == called })
	}
	return routes
}

func TestEachPackageInstallsOutsideTheCheckoutAndRunsItsTestsAndItsExample(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	output(t, "../..", "env", "DIST="+dist, "packages/build")
	env := append(os.Environ(), "PATH="+withoutGo(t), "DIST="+dist, "VERSION="+api.Version)
	for _, c := range []struct{ name, tests, script, want string }{
		{"python", "python/tests", `python3 -m venv venv && . venv/bin/activate &&
			pip -q install "$DIST"/*.whl -r example/requirements.txt pytest-xdist aiokafka==0.14.0 kafka-python==3.0.13 &&
			pytest -s tests && pytest -n 2 example`, "6 passed"},
		{"node", "node/test", `for dir in tests example; do
			(cd $dir && npm install --silent --include=dev "$DIST/minikafka-$VERSION.tgz" && npm test) || exit; done &&
			for tool in pnpm@10.18.0 yarn@1.22.22 @yarnpkg/cli-dist@4.10.3; do
				other=$(mktemp -d -p .) && cp example/{package.json,*.js} $other &&
				(cd $other && npx -y -p $tool -c "$(command -v bash) ../tests/with-another-manager $tool") || exit; done`, "pass 2"},
		// Maven would take the jars of an earlier build of this version from its cache.
		{"java", "java/test", `rm -rf ~/.m2/repository/io/github/minikafka &&
			mvn -B -ntp -f tests/pom.xml test "-Dminikafka.dist=$DIST" "-Dminikafka.version=$VERSION" \
				-Djdk.httpclient.HttpClient.log=requests`, "BUILD SUCCESS"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			kit.Must(t, os.CopyFS(filepath.Join(dir, "tests"), os.DirFS("../../packages/"+c.tests)))
			kit.Must(t, os.CopyFS(filepath.Join(dir, "example"), os.DirFS("../../examples/"+c.name)))
			cmd := exec.CommandContext(t.Context(), "bash", "-c", "! command -v go && "+c.script)
			cmd.Dir, cmd.Env = dir, env
			out, err := cmd.CombinedOutput()
			if err != nil || !strings.Contains(string(out), c.want) {
				t.Fatalf("%v; want %q in:\n%s", err, c.want, out)
			}
			for _, route := range uncalledRoutes(t, string(out)) {
				t.Errorf("the tests in packages/%s never call %s", c.tests, route)
			}
		})
	}
	t.Run("java-frameworks", func(t *testing.T) { testJavaFrameworks(t, env) })
}
