//go:build linux && amd64 && long

package packages

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/internal/network"
)

// windows runs the Windows build under Wine, as the broker and as its subcommands.
type windows struct {
	t        *testing.T
	exe, dir string
	env      []string

	broker *exec.Cmd
	stdin  io.Closer
	log    bytes.Buffer
}

func (w *windows) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), "/usr/lib/wine/wine64", append([]string{w.exe}, args...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = w.dir, w.env, cluster.DieWithParent(), cluster.Patience
	return cmd
}

func (w *windows) serve() {
	w.broker = w.command("--port=0", "--http=127.0.0.1:0", "--exit-with-stdin", "--override=log.segment.delete.delay.ms=0")
	w.broker.Stderr = &w.log
	stdout, err := w.broker.StdoutPipe()
	kit.Must(w.t, err)
	w.stdin, err = w.broker.StdinPipe()
	kit.Must(w.t, err)
	kit.Must(w.t, w.broker.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	kit.Must(w.t, err)
	if !strings.HasPrefix(line, "ready ") {
		w.t.Fatalf("the broker said %q", line)
	}
}

func (w *windows) do(line, stdin string) string {
	cmd := w.command(strings.Fields(line)...)
	cmd.Stdin = strings.NewReader(stdin)
	// Not a pipe: Wine gives its own stderr to every process, so the broker that up starts would hold that open.
	file, err := os.Create(filepath.Join(filepath.Dir(w.exe), "output"))
	kit.Must(w.t, err)
	defer file.Close()
	cmd.Stdout, cmd.Stderr = file, file
	_ = cmd.Run() // The output tells.
	out, err := os.ReadFile(file.Name())
	kit.Must(w.t, err)
	return strings.Join(strings.Fields(string(out)), " ")
}

func (w *windows) says(line, stdin, want string) {
	w.t.Helper()
	if got := w.do(line, stdin); !strings.Contains(got, want) {
		w.t.Fatalf("%s printed %q, want %q", line, got, want)
	}
}

func (w *windows) awaitFiles(pattern string, want int) {
	w.t.Helper()
	kit.Eventually(w.t, func() error {
		if found, _ := filepath.Glob(filepath.Join(w.dir, "minikafka-data", pattern)); len(found) != want {
			return fmt.Errorf("%s matches %v", pattern, found)
		}
		return nil
	})
}

func TestTheWindowsBuildRunsUnderWine(t *testing.T) {
	t.Parallel()
	w := &windows{t: t, dir: t.TempDir(), exe: filepath.Join(t.TempDir(), "minikafka.exe")}
	output(t, "../..", "env", "GOOS=windows", "go", "build", "-o", w.exe, "./cmd/minikafka")
	w.env = append(os.Environ(), "WINEDEBUG=-all", "WINEPREFIX="+strings.TrimSpace(output(t, ".", "./install-wine")))
	// Wine's own services would otherwise inherit the pipes of the first command, and hold them open.
	server := exec.Command("/usr/lib/wine/wineserver", "--foreground", "--persistent")
	server.Env, server.SysProcAttr = w.env, cluster.DieWithParent()
	kit.Must(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Signal(os.Interrupt), server.Wait() })
	kit.Must(t, w.command("--version").Run())

	w.keepsRecords()
	w.leavesAWildcardsPortAlone()
	w.goesUpAndDown()
}

func (w *windows) keepsRecords() {
	t := w.t
	w.serve()
	w.says("topic create orders:1:1:retention.ms=3600000:segment.ms=3600000", "", "orders")
	w.says("topic create users:1:1:cleanup.policy=compact", "", "users")
	w.says("topic create Orders", "", "ignores case")
	w.says("produce orders", "old\r\n", "wrote 1 record")
	w.says("advance 2h --yes", "", "deleted")
	w.says("produce orders", "new\r\n", "from offset 1")
	w.awaitFiles("orders-0/00000000000000000000.*", 0)
	w.says("produce users --key-separator :", "a:1\nb:2\na:3\n", "wrote 3 records")
	w.says("compact users", "", "compacted")

	for _, stop := range []func() error{w.stdin.Close, func() error { return w.broker.Process.Kill() }} {
		kit.Must(t, stop())
		_ = w.broker.Wait()
		w.serve()
		kit.Equal(t, "orders", w.do("consume orders", ""), "new")
		kit.Equal(t, "users", w.do("consume users", ""), "2 3")
	}

	w.says("topic delete orders", "", "Deleted")
	w.says("topic create Orders", "", "Orders 1")
	kit.Equal(t, "the new topic", w.do("consume Orders", ""), "")
	w.awaitFiles("orders*", 0)
	kit.Must(t, w.stdin.Close())
	kit.Must(t, w.broker.Wait())
	if log := w.log.String(); strings.Contains(log, "WARN") || strings.Contains(log, "ERROR") {
		t.Errorf("the broker warned:\n%s", log)
	}
}

func (w *windows) leavesAWildcardsPortAlone() {
	_, port, _ := net.SplitHostPort(cluster.FreeAddr())
	w.says("up --ephemeral --http off --override listeners=PLAINTEXT://0.0.0.0:"+port, "", "ready")
	w.says("--ephemeral --http off --exit-with-stdin --port "+port, "", "in use")
	w.says("down", "", "is down")
}

func (w *windows) goesUpAndDown() {
	w.dir = w.t.TempDir()
	authority, err := network.NewAuthority("issuer")
	kit.Must(w.t, err)
	keys, err := json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: authority.Certificate.PublicKey}}})
	kit.Must(w.t, err)
	kit.Must(w.t, os.WriteFile(filepath.Join(w.dir, "keys.json"), keys, 0o600))
	project := fmt.Sprintf(`port = 0
http = "127.0.0.1:0"
[topics.orders]
[settings]
listeners = "PLAINTEXT://127.0.0.1:0,SASL_PLAINTEXT://127.0.0.1:0"
sasl.enabled.mechanisms = "OAUTHBEARER"
sasl.oauthbearer.expected = { issuer = "us", audience = "kafka" }
sasl.oauthbearer.jwks.endpoint.url = "file:///Z:%s/keys.json"
`, w.dir) // Wine's drive Z: is the root.
	edit := func(text string) {
		text = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") // As Notepad saves it.
		kit.Must(w.t, os.WriteFile(filepath.Join(w.dir, "minikafka.toml"), []byte(text), 0o600))
	}
	edit(project)
	w.says("up", "", "ready")
	env := w.do("env --format powershell", "")
	w.says("produce orders", "kept\r\n", "wrote 1 record")
	edit(strings.Replace(project, "[settings]", "partitions = 2\n[settings]", 1))
	w.says("up", "", "partitions: 1 -> 2")
	w.says("down", "", "is down")
	w.says("consume orders", "", "is down")
	w.says("up", "", "ready")
	w.says("env --format powershell", "", env)
	w.says("consume orders", "", "kept")
	w.says("logs", "", "stopping")
	w.says("down", "", "is down")
}
