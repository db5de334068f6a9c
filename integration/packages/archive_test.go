//go:build linux && long

package packages

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// Each target takes minutes to compile, so only this machine's is built unless ALL_TARGETS is set.
func TestTheUnpackedArchiveServesARecord(t *testing.T) {
	dir := t.TempDir()
	config, err := os.ReadFile("../../.goreleaser.yaml")
	kit.Must(t, err)
	archives := 6
	if os.Getenv("ALL_TARGETS") == "" {
		config = regexp.MustCompile(`goos: \[.*\]`).ReplaceAll(config, []byte("goos: [linux]"))
		config = regexp.MustCompile(`goarch: \[.*\]`).ReplaceAll(config, []byte("goarch: ["+runtime.GOARCH+"]"))
		archives = 1
	}
	kit.Must(t, os.WriteFile(filepath.Join(dir, "config.yaml"), append(config, "dist: "+dir+"/dist\n"...), 0o644))
	goreleaser := strings.TrimSpace(output(t, ".", "./install-goreleaser"))
	output(t, "../..", goreleaser, "release", "--snapshot", "--config", filepath.Join(dir, "config.yaml"))
	built, err := filepath.Glob(dir + "/dist/minikafka_*.[tz]*[zp]")
	kit.Must(t, err)
	kit.Equal(t, "archives", len(built), archives)

	output(t, dir, "sh", "-c", "tar -xzf dist/minikafka_*_linux_"+runtime.GOARCH+".tar.gz")
	binary := filepath.Join(dir, "minikafka")
	program, err := elf.Open(binary)
	kit.Must(t, err)
	defer program.Close()
	if program.Section(".interp") != nil {
		t.Error("the binary is not static")
	}
	if said := output(t, dir, binary, "--version"); !strings.Contains(said, " "+api.Version+",") || !strings.Contains(built[0], "_"+api.Version+"_") {
		t.Errorf("the binary in %s does not know its release: %s", built[0], said)
	}
	readme, err := os.ReadFile(filepath.Join(dir, "README.md"))
	kit.Must(t, err)
	for _, link := range regexp.MustCompile(`\]\(([^):#]+)`).FindAllStringSubmatch(string(readme), -1) {
		if _, err := os.Stat(filepath.Join(dir, link[1])); err != nil {
			t.Errorf("the README links to what the archive lacks: %v", err)
		}
	}
	addr := cluster.FreeAddr()
	_, await := start(t, []string{"KAFKA_LISTENERS=PLAINTEXT://" + addr}, binary, "--http", "off")
	await("ready ")
	servesARecord(t, addr)
}

func output(t *testing.T, dir string, command ...string) string {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command[0], err, out)
	}
	return string(out)
}
