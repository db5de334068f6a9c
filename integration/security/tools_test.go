//go:build unix && long

package security

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// shell runs commands in one folder, with Kafka's scripts and minikafka on its path.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func newShell(t *testing.T) *shell {
	if os.Getenv("BROKER") != "" {
		t.Skip("it follows minikafka's own instructions")
	}
	binary, err := cluster.Minikafka()
	kit.Must(t, err)
	dir := t.TempDir()
	path := strings.Join([]string{filepath.Dir(binary), filepath.Join(os.Getenv("KAFKA_HOME"), "bin"), os.Getenv("PATH")}, ":")
	return &shell{t, dir, append(os.Environ(), "PATH="+path, "TMPDIR="+dir)}
}

func (s *shell) command(script string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), "bash", "-ec", script)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, s.env, cluster.DieWithParent()
	return cmd
}

func (s *shell) run(script string) string {
	s.t.Helper()
	out, err := s.command(script).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// serve starts a broker, and turns the words of its ready line into variables: BOOTSTRAP, CA.
func (s *shell) serve(arguments string) {
	cmd := s.command("exec minikafka --port 0 " + arguments)
	cmd.Stderr, cmd.Cancel = s.t.Output(), func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	stdout, err := cmd.StdoutPipe()
	kit.Must(s.t, err)
	kit.Must(s.t, cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Wait() })
	ready, err := bufio.NewReader(stdout).ReadString('\n')
	kit.Must(s.t, err)
	for _, word := range strings.Fields(ready)[1:] {
		key, value, _ := strings.Cut(word, "=")
		s.env = append(s.env, strings.ToUpper(key)+"="+value)
	}
}

// documented returns the block of docs/guides/security.md that holds some text.
func documented(t *testing.T, text string) string {
	page, err := os.ReadFile("../../docs/guides/security.md")
	kit.Must(t, err)
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if strings.Contains(block[1], text) {
			return strings.ReplaceAll(block[1], "--bootstrap-server localhost:9092", `--bootstrap-server "$BOOTSTRAP"`)
		}
	}
	t.Fatalf("no block holds %q", text)
	return ""
}

func TestKcatAndTheConsoleConsumerConnectByTheInstructions(t *testing.T) {
	s := newShell(t)
	s.serve("--user alice:secret --tls")
	s.run(documented(t, "kcat -P"))
	if out := s.run(documented(t, "kafka-console-consumer.sh")); !strings.Contains(out, "hello\n") {
		t.Errorf("the consumer printed:\n%s", out)
	}
}

func TestAJKSStoreServesKafkasScripts(t *testing.T) {
	s := newShell(t)
	s.run(`keytool -genkeypair -keyalg RSA -storetype JKS -keystore broker.jks -storepass changeit -keypass its-own \
		-dname CN=broker -ext san=dns:localhost`)
	kit.Must(t, os.WriteFile(filepath.Join(s.dir, "server.properties"), []byte(documented(t, "listeners=")), 0o600))
	const local = "server.properties --override listeners=SASL_SSL://localhost:0 --override ssl.keystore.location="

	if refusal := s.run("! minikafka " + local + "broker.jks"); !strings.Contains(refusal, "ssl.key.password") {
		t.Errorf("without the key's password: %s", refusal)
	}
	s.serve(local + "broker.jks --override ssl.key.password=its-own")

	for name, login := range map[string]string{
		"admin": `PLAIN` + "\n" + `sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule`,
		"bob":   `SCRAM-SHA-512` + "\n" + `sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule`,
	} {
		kit.Must(t, os.WriteFile(filepath.Join(s.dir, name+".properties"), []byte(
			"security.protocol=SASL_SSL\nssl.truststore.location=broker.jks\nssl.truststore.password=changeit\nsasl.mechanism="+
				login+` required username="`+name+`" password="`+password(name)+`";`), 0o600))
	}
	s.run(documented(t, "--entity-type users"))
	s.run(documented(t, "kafka-acls.sh"))
	const topics = `kafka-topics.sh --bootstrap-server "$BOOTSTRAP" --command-config `
	s.run(topics + "admin.properties --create --topic orders")
	s.run(topics + "admin.properties --create --topic payroll")
	kit.Equal(t, "what bob sees", s.run(topics+"bob.properties --list"), "orders\n")
}

func TestFranzGoPassesItsOwnSCRAMTests(t *testing.T) {
	e := shared(t)
	name := e.Name()
	for bits, m := range map[string]kadm.ScramMechanism{"256": kadm.ScramSha256, "512": kadm.ScramSha512} {
		e.setSCRAM(m, name, "right")
		cmd := exec.CommandContext(e.Ctx, "go", "test", "-v", "-count=1", "-run", "^TestSCRAM", "github.com/twmb/franz-go/pkg/kgo")
		cmd.Env = append(os.Environ(), "KGO_SEEDS="+e.Node(1).Addr, "KGO_TEST_RF=1",
			"KGO_TEST_SCRAM_SEEDS="+e.addrs[saslListener], "KGO_TEST_SCRAM="+name+":right:"+bits)
		out, err := cmd.CombinedOutput()
		if err != nil || strings.Count(string(out), "--- PASS: TestSCRAM") < 2 || strings.Contains(string(out), "--- SKIP") {
			t.Errorf("%v: %v\n%s", m, err, out)
		}
	}
}

func TestAClientThatNeverAuthenticatesIsCutOff(t *testing.T) {
	if os.Getenv("BROKER") != "" {
		t.Skip("Kafka waits for connections.max.idle.ms")
	}
	e := shared(t)
	loggedIn := e.named("admin")
	for _, silent := range []*cluster.Conn{e.dial(saslListener, nil), e.dial(tlsListener, nil)} {
		kit.Must(t, silent.SetReadDeadline(time.Now().Add(cluster.Patience)))
		_, err := silent.Read(make([]byte, 1))
		kit.Equal(t, "the end of a silent connection", err, io.EOF)
	}
	_, err := loggedIn.conn.Do(metadataRequest())
	kit.Must(t, err)
}
