package packages

import (
	"os"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/api"
)

func TestTheDocsAndTheExampleNameThisVersion(t *testing.T) {
	for _, file := range []string{
		"../docs/guides/java.md",
		"../examples/java/pom.xml", "../examples/quarkus/pom.xml", "../examples/gradle/build.gradle",
	} {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		inMaven := strings.Contains(string(text), "version>"+api.Version+"<")
		if !inMaven && !strings.Contains(string(text), ":minikafka:"+api.Version+`"`) {
			t.Errorf("%s does not name the version %s", file, api.Version)
		}
	}
}
