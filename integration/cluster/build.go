//go:build unix

package cluster

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Minikafka builds the checkout's broker into its bin folder, once in a process, and returns the path.
var Minikafka = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))
	binary := filepath.Join(root, "bin", "minikafka")
	if err := os.MkdirAll(filepath.Dir(binary), 0o755); err != nil {
		return "", err
	}
	// Packages are tested side by side. The first links the binary, and the others find it up to date.
	lock := flock.New(binary + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if out, err := exec.Command("go", "build", "-C", root, "-o", binary, "./cmd/minikafka").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building minikafka: %w\n%s", err, out)
	}
	return binary, listSources(root)
})

// listSources makes go test's cache depend on the broker's code: it notes each folder that a test reads.
func listSources(root string) error {
	for _, top := range []string{"api", "broker", "cmd", "config", "internal", "lab", "log", "protocol", "registry", "replication"} {
		visit := func(_ string, _ fs.DirEntry, err error) error { return err }
		if err := filepath.WalkDir(filepath.Join(root, top), visit); err != nil {
			return err
		}
	}
	return nil
}
