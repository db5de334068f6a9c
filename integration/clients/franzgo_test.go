//go:build unix && long

package clients

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

const kgoPackage = "github.com/twmb/franz-go/pkg/kgo"

var (
	testFunction = regexp.MustCompile(`(?ms)^func (Test\w+)\(.*?^}`)
	usesBroker   = regexp.MustCompile(`newTestClient|tmpTopic|tmpGroup|testClientOpts|getSeedBrokers|adm\(\)`)
	// The second reason is Produce advertised from version 0, which Kafka does too.
	excusedSkip = regexp.MustCompile(`does not support share groups|still takes produce v2`)
)

// franz-go's own tests run from the module cache, against three nodes. KGO_TEST_RECORDS sizes them.
func TestFranzGoPassesItsOwnTests(t *testing.T) {
	e := kit.Fresh(t, cluster.Options{Nodes: 3, Props: map[string]string{
		"group.consumer.min.heartbeat.interval.ms": "200",
		"group.consumer.heartbeat.interval.ms":     "200",
	}})
	names := brokerTests(t)
	cmd := exec.Command("go", "test", "-json", "-count=1", "-timeout=8m", "-parallel=8", "-run", "^("+strings.Join(names, "|")+")$", kgoPackage)
	cmd.Env = append([]string{"KGO_TEST_RECORDS=20000"}, os.Environ()...)
	cmd.Env = append(cmd.Env, "KGO_SEEDS="+strings.Join(e.Addrs(), ","), "KGO_TEST_RF=3")
	cmd.Stderr = t.Output()
	out, runErr := cmd.Output()

	printed, outcomes := map[string]string{}, map[string]string{}
	for events := json.NewDecoder(bytes.NewReader(out)); events.More(); {
		var event struct{ Action, Test, Output string }
		kit.Must(t, events.Decode(&event))
		printed[event.Test] += event.Output
		outcomes[event.Test] = event.Action
	}
	for _, name := range names {
		if outcomes[name] == "" {
			t.Errorf("%s did not run", name)
		}
	}
	for name, outcome := range outcomes {
		if text := printed[name]; outcome != "pass" && (outcome != "skip" || !excusedSkip.MatchString(text)) {
			t.Errorf("%s: %s\n%s", name, outcome, text[max(0, len(text)-4000):])
		}
	}
	kit.Must(t, runErr)
}

// brokerTests names the tests that take an external broker. The others test franz-go alone.
func brokerTests(t *testing.T) (names []string) {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", kgoPackage).Output()
	kit.Must(t, err)
	files, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), "*_test.go"))
	kit.Must(t, err)
	for _, file := range files {
		source, err := os.ReadFile(file)
		kit.Must(t, err)
		for _, match := range testFunction.FindAllSubmatch(source, -1) {
			if usesBroker.Match(match[0]) {
				names = append(names, string(match[1]))
			}
		}
	}
	if len(names) == 0 {
		t.Fatalf("found no tests in %s", dir)
	}
	return names
}
