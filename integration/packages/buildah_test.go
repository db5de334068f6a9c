//go:build linux && long

package packages

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"go.yaml.in/yaml/v4"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// inNamespaces is set for the run of the test that is inside its namespaces.
const inNamespaces = "MINIKAFKA_TEST_IN_NAMESPACES"

// The test runs itself again with a network, mounts and processes of its own. There the image's ports are free, and
// nothing outlives the test. buildah's chroot isolation needs no engine, and makes no cgroup.
func TestTheImageBuildsAndServes(t *testing.T) {
	if os.Getenv(inNamespaces) != "" {
		tryTheImage(t)
		return
	}
	t.Parallel()
	unshare := []string{"--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if out, err := exec.Command("unshare", append(unshare, "true")...).CombinedOutput(); err != nil {
		t.Skipf("the image is not tested, as this machine allows no namespaces: %v: %s", err, out)
	}
	dir := t.TempDir()
	storage := fmt.Sprintf("[storage]\ndriver = 'vfs'\ngraphroot = '%s/images'\nrunroot = '%[1]s/run'\n", dir)
	kit.Must(t, os.WriteFile(dir+"/storage.conf", []byte(storage), 0o600))
	cmd := exec.Command("unshare", append(unshare, os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=10m")...)
	cmd.Env = append(os.Environ(), inNamespaces+"=true", "BUILDAH_ISOLATION=chroot", "CONTAINERS_STORAGE_CONF="+dir+"/storage.conf")
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = t.Output(), t.Output(), cluster.DieWithParent()
	kit.Must(t, cmd.Run())
}

func tryTheImage(t *testing.T) {
	output(t, ".", "ip", "link", "set", "lo", "up")
	output(t, ".", "./build-image")
	command := strings.Fields(output(t, ".", "buildah", "inspect", "--type", "image", "--format",
		"{{range .OCIv1.Config.Cmd}}{{.}} {{end}}", "minikafka"))

	t.Run("its own command", func(t *testing.T) {
		c := newContainer(t, nil)
		c.start(command...)(kafkaIsReady)
		servesARecord(t, "localhost:9092")
		kit.Equal(t, "the record", c.exec("minikafka", "consume", "t"), "hello")
		kit.Equal(t, "the owner of the data", c.exec("stat", "-c", "%u", "/var/lib/kafka/data/t-0"), "1000")
	})
	for _, name := range []string{"compose.yaml", "compose-all.yaml"} {
		t.Run(name, func(t *testing.T) { tryComposeFile(t, name, command) })
	}
	t.Run("Testcontainers for Java", func(t *testing.T) {
		shared := t.TempDir()
		kit.Must(t, os.Chmod(shared, 0o755))
		tryTheStartForApachesImage(t, shared, "/etc/kafka/docker/run", func(env []string, command ...string) func(string) {
			c := newContainer(t, env)
			c.flags = append(c.flags, "--volume", shared+":"+shared)
			return c.start(command...)
		})
	})
	for name, s := range confluentStarts() {
		t.Run("Testcontainers for "+name, func(t *testing.T) {
			s.try(t, func(env []string) func(string) { return newContainer(t, env).start(s.shell, "-ec", s.script) })
		})
	}
}

func tryComposeFile(t *testing.T, name string, command []string) {
	text, err := os.ReadFile(filepath.Join("../../docker", name))
	kit.Must(t, err)
	const token = "from-the-shell"
	text = regexp.MustCompile(`\$\{MINIKAFKA_HTTP_TOKEN.*}`).ReplaceAll(text, []byte(token))
	var file struct {
		Services map[string]struct {
			Ports       []string
			Environment map[string]string
			Healthcheck struct{ Test []string }
		}
	}
	kit.Must(t, yaml.Unmarshal(text, &file))
	service := file.Services["kafka"]
	var env []string
	for name, value := range service.Environment {
		env = append(env, name+"="+value)
	}
	c, healthCheck := newContainer(t, env), service.Healthcheck.Test[1:] // After CMD.
	if exec.Command("buildah", c.run(healthCheck)[1:]...).Run() == nil {
		t.Fatal("the health check passes with no broker")
	}
	c.start(command...)(kafkaIsReady)
	c.exec(healthCheck...)
	servesARecord(t, "localhost:9092")
	for _, mapping := range append(service.Ports, ":19092") { // An engine forwards to an address other than 127.0.0.1.
		conn, err := net.Dial("tcp", "127.0.0.2"+mapping[strings.LastIndex(mapping, ":"):])
		kit.Must(t, err)
		kit.Must(t, conn.Close())
	}
	if service.Environment["MINIKAFKA_HTTP_TOKEN"] == token {
		kit.Equal(t, "the record", c.exec("minikafka", "consume", "t"), "hello")
		registry, err := sr.NewClient(sr.URLs("http://localhost:8081"), sr.PreReq(func(req *http.Request) error {
			req.Host = "schema-registry:8081"
			return nil
		}))
		kit.Must(t, err)
		_, err = registry.CreateSchema(t.Context(), "s", sr.Schema{Schema: `"int"`})
		kit.Must(t, err)
	}
}

// container is a fresh copy of the image, which shares the test's network.
type container struct {
	t     *testing.T
	name  string
	flags []string
}

func newContainer(t *testing.T, env []string) *container {
	c := &container{t: t, name: strings.TrimSpace(output(t, ".", "buildah", "from", "--pull-never", "minikafka"))}
	t.Cleanup(func() { output(t, ".", "buildah", "rm", c.name) })
	for _, variable := range env {
		c.flags = append(c.flags, "--env", variable)
	}
	return c
}

func (c *container) run(command []string) []string {
	return slices.Concat([]string{"buildah", "run"}, c.flags, []string{c.name, "--"}, command)
}

// start leaves a command running until the test ends. The function that it returns waits for a line of its output.
func (c *container) start(command ...string) (await func(string)) {
	c.t.Cleanup(func() { // The next container needs the ports.
		kit.Eventually(c.t, func() error {
			for _, addr := range []string{"127.0.0.1:9092", "127.0.0.1:8092"} {
				if conn, err := net.Dial("tcp", addr); err == nil {
					return errors.Join(fmt.Errorf("%s is still served", addr), conn.Close())
				}
			}
			return nil
		})
	})
	_, await = start(c.t, os.Environ(), c.run(command)...)
	return await
}

func (c *container) exec(command ...string) string {
	return strings.TrimSpace(output(c.t, ".", c.run(command)...))
}
