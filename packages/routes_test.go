package packages

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/minikafka/minikafka/api"
)

var update = flag.Bool("update", false, "write the generated types anew")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadAPI(t *testing.T) *openapi3.T {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromFile("../lab/internal/httpapi/openapi.json")
	must(t, err)
	return doc
}

// A method names its route just as openapi.json does, such as "POST /v1/topics/{topic}/roll".
func TestEveryRouteHasAMethodInEveryPackage(t *testing.T) {
	doc := loadAPI(t)
	for _, dir := range []string{"python/minikafka", "node/src", "java/src/main"} {
		var source []byte
		must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := os.ReadFile(path)
			source = append(source, text...)
			return err
		}))
		for path, item := range doc.Paths.Map() {
			for method := range item.Operations() {
				isVerb := path != "/healthz" && path != "/v1/openapi.json"
				if route := method + " " + path; isVerb && !strings.Contains(string(source), strconv.Quote(route)) {
					t.Errorf("%s has no method for %s", dir, route)
				}
			}
		}
	}
}

func TestTheDocsAndTheExampleNameThisVersion(t *testing.T) {
	for _, file := range []string{"../docs/guides/packages.md", "../examples/java/pom.xml"} {
		text, err := os.ReadFile(file)
		if must(t, err); !strings.Contains(string(text), "version>"+api.Version+"<") {
			t.Errorf("%s does not name the version %s", file, api.Version)
		}
	}
}
