//go:build unix && long

package clients

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

const kgoPackage = "github.com/twmb/franz-go/pkg/kgo"

// This test polls until it has seen two topics, and counts __consumer_offsets as one. So it may stop early and fail,
// on Kafka too. Only a quick failure is tried again: a slow one has waited for the broker.
const (
	racyTest     = "Test848RegexBrokerResolves"
	racyAttempts = 6
	racySeconds  = 5
)

var (
	testFunction = regexp.MustCompile(`(?ms)^func (Test\w+)\(.*?^}`)
	usesBroker   = regexp.MustCompile(`newTestClient|tmpTopic|tmpGroup|testClientOpts|getSeedBrokers|adm\(\)`)
	// The reason is Produce advertised from version 0, which Kafka does too.
	excusedSkip = regexp.MustCompile(`still takes produce v2`)
)

// franz-go's own tests run from the module cache, against three nodes. KGO_TEST_RECORDS sizes them.
func TestFranzGoPassesItsOwnTests(t *testing.T) {
	e := kit.Fresh(t, cluster.Options{Nodes: 3, Props: map[string]string{
		"group.consumer.min.heartbeat.interval.ms": "200",
		"group.consumer.heartbeat.interval.ms":     "200",
	}})
	names := slices.DeleteFunc(brokerTests(t), func(name string) bool { return name == racyTest })
	results, err := runFranzGo(e, names...)
	var racyErr error
	for range racyAttempts {
		var alone map[string]testResult
		alone, racyErr = runFranzGo(e, racyTest)
		results[racyTest] = alone[racyTest]
		if r := results[racyTest]; r.outcome != "fail" || r.seconds > racySeconds {
			break
		}
	}
	for _, name := range append(names, racyTest) {
		if results[name].outcome == "" {
			t.Errorf("%s did not run", name)
		}
	}
	for name, r := range results {
		if r.outcome != "pass" && (r.outcome != "skip" || !excusedSkip.MatchString(r.printed)) {
			t.Errorf("%s: %s\n%s", name, r.outcome, r.printed[max(0, len(r.printed)-4000):])
		}
	}
	kit.Must(t, errors.Join(err, racyErr))
}

type testResult struct {
	outcome, printed string
	seconds          float64
}

func runFranzGo(e *kit.Env, names ...string) (map[string]testResult, error) {
	cmd := exec.Command("go", "test", "-json", "-count=1", "-timeout=8m", "-parallel=8", "-run", "^("+strings.Join(names, "|")+")$", kgoPackage)
	cmd.Env = append([]string{"KGO_TEST_RECORDS=20000"}, os.Environ()...)
	cmd.Env = append(cmd.Env, "KGO_SEEDS="+strings.Join(e.Addrs(), ","), "KGO_TEST_RF=3")
	cmd.Stderr = e.T.Output()
	out, err := cmd.Output()

	results := map[string]testResult{}
	for events := json.NewDecoder(bytes.NewReader(out)); events.More(); {
		var event struct {
			Action, Test, Output string
			Elapsed              float64
		}
		kit.Must(e.T, events.Decode(&event))
		results[event.Test] = testResult{event.Action, results[event.Test].printed + event.Output, event.Elapsed}
	}
	return results, err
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
