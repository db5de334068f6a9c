//go:build linux && long

package packages

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
)

// testJavaFrameworks runs the examples for Spring, Quarkus and Gradle from the packages that env names.
func testJavaFrameworks(t *testing.T, env []string) {
	const maven = `mvn -B -ntp test "-Dminikafka.dist=$DIST"`
	const unpack = `jar xf "$DIST"/maven/io/github/minikafka/minikafka/*/*-linux-*.jar && chmod +x minikafka-bin/*/* && `
	// There, EmbeddedKafkaBroker is a class and no interface.
	const toBoot3 = `rm src/test/java/example/{Moved,OrderListener}* &&
		sed -i '/<parent>/,/<.parent>/s/<version>[^<]*/<version>3.0.5/; s/starter-kafka/starter/' pom.xml && `
	gradle := strings.TrimSpace(output(t, ".", "./install-gradle"))
	for _, c := range []struct {
		name, example, script string
		want                  []string
	}{
		{"spring", "java", maven, []string{"Tests run: 10, Failures: 0, Errors: 0, Skipped: 0"}},
		{"spring-boot-3.0", "java", toBoot3 + maven, []string{"Tests run: 7, Failures: 0, Errors: 0, Skipped: 0"}},
		{ // Under a run, whose KAFKA_BOOTSTRAP_SERVERS must not lead the application away from the test's broker.
			"quarkus", "quarkus", unpack + `minikafka-bin/*/minikafka run --audit -- ` + maven,
			[]string{"Tests run: 2, Failures: 0, Errors: 0, Skipped: 0"},
		},
		{"gradle", "gradle", gradle + ` --no-daemon test "-Pminikafka.dist=$DIST"`, []string{"AsJson(Cluster) PASSED"}},
		{
			"run", "java",
			unpack + `! minikafka-bin/*/minikafka run --chaos-faults lost-reply:Produce:1 --audit -- ` + maven +
				` -Dtest=Careless -DforkCount=2`,
			[]string{
				"Tests run: 2, Failures: 1, Errors: 0", "finding: duplicate-write", "example.Careless#sends[2]",
				"--audit -- mvn test '-Dtest=example.Careless#sends'",
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			kit.Must(t, os.CopyFS(dir, os.DirFS("../../examples/"+c.example)))
			if c.example == "java" {
				kit.Must(t, os.CopyFS(filepath.Join(dir, "src/test/java/example"), os.DirFS("testdata/spring")))
			}
			cmd := exec.CommandContext(t.Context(), "bash", "-c", c.script)
			cmd.Dir, cmd.Env = dir, env
			out, err := cmd.CombinedOutput()
			for _, want := range c.want {
				if err != nil || !strings.Contains(string(out), want) {
					t.Fatalf("%v; want %q in:\n%s", err, want, out)
				}
			}
		})
	}
}
