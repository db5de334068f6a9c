package lab_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/lab"
)

func TestAProjectGivesItsContentsButNotItsPortsOrData(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	text := "brokers = 3\nport = 1\ndata = 'kept'\nschema-registry = '127.0.0.1:2'\n" +
		"[topics.orders]\nreplicas = 3\n[settings]\nnum.partitions = 4\n"
	if err := os.WriteFile(filepath.Join(dir, "minikafka.toml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c := lab.New(t, lab.Options{Project: dir, Brokers: 1})
	orders, err := c.DescribeTopic(t.Context(), "orders")
	if err != nil || orders.Partitions != 4 || orders.ReplicationFactor != 1 {
		t.Fatalf("orders is %+v: %v", orders, err)
	}
	if strings.HasSuffix(c.Addrs()[0], ":1") || c.RegistryURL() == "" || strings.HasSuffix(c.RegistryURL(), ":2") {
		t.Errorf("it serves %v and %q", c.Addrs(), c.RegistryURL())
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the project holds %v", left)
	}
	if _, err := lab.Start(t.Context(), lab.Options{Project: t.TempDir()}); err == nil {
		t.Error("it started without the file that it was asked to read")
	}
}
