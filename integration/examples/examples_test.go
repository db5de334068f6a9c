//go:build unix && long

package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
)

const checkout = "../.."

// shell runs a command line in a folder, and returns its output, in which it looks for a sign that it did its work.
func shell(t *testing.T, dir, line, want string, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), want) {
		t.Fatalf("%s: %v; want %q in:\n%s", line, err, want, out)
	}
	return string(out)
}

// copyOf keeps what an example builds out of the checkout.
func copyOf(t *testing.T, example string) string {
	t.Helper()
	dir := t.TempDir()
	kit.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(checkout, "examples", example))))
	return dir
}

func TestAModuleOutsideTheCheckoutImportsLab(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs(checkout)
	kit.Must(t, err)
	shell(t, copyOf(t, "go"), `go mod init example.com/orders && cp "$CLONE/go.sum" . &&
		go mod edit -require github.com/minikafka/minikafka@v0.0.0 -replace "github.com/minikafka/minikafka=$CLONE" &&
		go test -mod=mod -timeout 2m`, "PASS", "CLONE="+root)
}

func TestGoInstallGivesAWorkingBinary(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	shell(t, checkout, `go install ./cmd/minikafka &&
		minikafka run --topic orders -- sh -c 'echo hello | minikafka produce orders && minikafka consume orders'`,
		"\nhello\n", "GOBIN="+bin, "PATH="+bin+":"+os.Getenv("PATH"))
}
