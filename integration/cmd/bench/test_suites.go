//go:build unix

package main

// This file times whole test suites, from the start of their broker to the end of their last test.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

const (
	figurePytest       = "50 tests under pytest, s"
	figureSpring       = "50 tests under Spring, s"
	figureEmbedded     = "50 tests under Spring, with Kafka embedded, s"
	figureBetweenTests = "the pytest plugin's work between two tests, ms"
)

// installSuites builds the packages of this checkout, and installs them beside copies of the suites. A first run of the
// Spring suite fetches all that Maven needs, so that the timed ones can be offline.
const installSuites = `set -e
cp -R "$ROOT"/integration/cmd/bench/testdata/pytest .
mkdir -p spring/src/test/java
cp -R "$ROOT"/integration/cmd/bench/testdata/spring spring/src/test/java/example
cp "$ROOT"/examples/java/pom.xml spring
DIST=$PWD/dist "$ROOT"/packages/build
python3 -m venv venv
venv/bin/pip -q install dist/*.whl -r "$ROOT"/examples/python/requirements.txt
rm -rf ~/.m2/repository/io/github/minikafka # Maven would take an earlier build of this version from there.
mvn -B -q -f spring/pom.xml test -Dtest=OnMinikafka -Dminikafka.dist="$PWD"/dist`

var suitesFolder = sync.OnceValue(func() string {
	dir := filepath.Join(must(os.UserCacheDir()), "minikafka-bench")
	check(os.RemoveAll(dir))
	check(os.MkdirAll(dir, 0o755))
	root := filepath.Dir(strings.TrimSpace(string(must(exec.Command("go", "env", "GOMOD").Output()))))
	shellSeconds(dir, installSuites, "ROOT="+root)
	return dir
})

// testSuites uses the packages for minikafka. Any other broker is started once for a suite, as a container would be.
func testSuites(b *broker) {
	const pytest = "venv/bin/pytest -q pytest/"
	const spring = `mvn -B -q -o -f spring/pom.xml surefire:test -Dminikafka.dist="$PWD"/dist -Dtest=`
	dir := suitesFolder()
	if b.name == ours {
		b.report(figurePytest, shellSeconds(dir, pytest+"test_ordinary.py"))
		springSeconds := shellSeconds(dir, spring+"OnMinikafka")
		b.report(figureSpring, springSeconds)
		b.report(figureEmbedded, springSeconds)
		// A thousand tests each, so that the seconds of all are the milliseconds of one.
		with := shellSeconds(dir, pytest+"test_between.py::test_with")
		without := shellSeconds(dir, pytest+"test_between.py::test_without")
		b.report(figureBetweenTests, with-without)
		return
	}
	beside := func(command, variable string) float64 {
		c, startMs := launch(b.options(1))
		defer open(c).close()
		return startMs/1000 + shellSeconds(dir, command, variable+"="+c.Nodes[0].Addr)
	}
	b.report(figurePytest, beside(pytest+"test_ordinary.py", "BOOTSTRAP"))
	b.report(figureSpring, beside(spring+"OnStartedBroker", "SPRING_KAFKA_BOOTSTRAP_SERVERS"))
	if b.name == "kafka" {
		b.report(figureEmbedded, shellSeconds(dir, spring+"OnEmbeddedKafka"))
	}
}

// shellSeconds times a script, which must succeed.
func shellSeconds(dir, script string, variables ...string) float64 {
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), variables...)
	return millis(func() {
		if out, err := cmd.CombinedOutput(); err != nil {
			panic(fmt.Errorf("%s: %w\n%s", script, err, out))
		}
	}) / 1000
}
