package broker

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

var updateCompatibility = flag.Bool("update-compatibility", false, "rewrite the table of APIs in the docs")

func TestCompatibilityPageListsTheDispatchTable(t *testing.T) {
	const path = "../docs/reference/compatibility.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	apis := new(Broker).apis()
	slices.SortFunc(apis, func(a, b api) int { return int(a.key - b.key) })
	spelling := strings.NewReplacer( // Kafka's, where kmsg has its own.
		"ID", "Id", "ACL", "Acl", "SASL", "Sasl", "SCRAM", "Scram", "PartitionAssignments", "PartitionReassignments")
	table := "| Key | API | Versions |\n|---|---|---|\n"
	for _, a := range apis {
		versions := fmt.Sprint(a.minVersion)
		if a.maxVersion > a.minVersion {
			versions += fmt.Sprint("–", a.maxVersion)
		}
		if a.key <= kmsg.MaxKey { // The rest are private.
			table += fmt.Sprintf("| %d | %s | %s |\n", a.key, spelling.Replace(a.key.Name()), versions)
		}
	}
	current := strings.ReplaceAll(string(page), "\r\n", "\n")
	listed := regexp.MustCompile(`\| Key \| API \| Versions \|\n(\|.*\n)*`).FindString(current)
	if *updateCompatibility {
		if err := os.WriteFile(path, []byte(strings.Replace(current, listed, table, 1)), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if listed != table {
		t.Errorf("%s is out of date; run: go test ./broker -run Compatibility -update-compatibility", path)
	}
}
