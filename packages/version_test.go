package packages

import (
	"os"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/api"
)

func TestTheDocsAndTheExampleNameThisVersion(t *testing.T) {
	for _, file := range []string{"../docs/guides/packages.md", "../examples/java/pom.xml"} {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(string(text), "version>"+api.Version+"<") {
			t.Errorf("%s does not name the version %s", file, api.Version)
		}
	}
}
