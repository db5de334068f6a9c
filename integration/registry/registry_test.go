//go:build long

// Package registry runs real serializers against the schema registry, and compares its Avro verdicts with Java's.
package registry

import (
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

var install = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("./install")
	cmd.Stderr = os.Stderr
	return cmd.Output()
})

func clientsFolder(t *testing.T) string {
	out, err := install()
	kit.Must(t, err)
	return strings.TrimSpace(string(out))
}

func TestAClientRunsTheRulesThatTheRegistryGivesBack(t *testing.T) {
	c := lab.New(t, lab.Options{SchemaRegistry: true, Users: map[string]string{"alice": "secret"}})
	cmd := exec.CommandContext(t.Context(), clientsFolder(t)+"/venv/bin/python", "testdata/rules.py")
	cmd.Env = append(os.Environ(), "SCHEMA_REGISTRY_URL="+c.RegistryURL(), "NO_PROXY=127.0.0.1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestSerializersEvolveSchemasWithReferencesInEveryFormat(t *testing.T) {
	home := clientsFolder(t)
	for name, command := range map[string][]string{
		"confluent-kafka": {home + "/venv/bin/python", "testdata/serializers.py"}, "kafkajs": {"node", "testdata/serializers.js"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			topics := []lab.Topic{{Name: "avro"}, {Name: "json"}, {Name: "protobuf"}}
			c := lab.New(t, lab.Options{SchemaRegistry: true, Topics: topics})
			cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
			cmd.Env = append(os.Environ(), "KAFKA_BOOTSTRAP_SERVERS="+c.Addrs()[0], "SCHEMA_REGISTRY_URL="+c.RegistryURL(),
				"NODE_PATH="+home+"/node_modules", "TMPDIR="+t.TempDir(), "NO_PROXY=127.0.0.1")
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			for _, topic := range topics {
				got := ""
				for r, err := range c.Consume(t.Context(), topic.Name, lab.Selection{Decode: true}) {
					kit.Must(t, err)
					got += strings.Replace(string(r.Value), `,"seen":{}`, "", 1) + r.ValueError
				}
				if got != `{"price":{"cents":1}}{"price":{"cents":2},"note":"green tea"}` {
					t.Errorf("%s decodes to %q", topic.Name, got)
				}
			}
		})
	}
}

func TestWhatASerializerWroteIsDecodedAndEncodedAsTheSameBytes(t *testing.T) {
	topics := []lab.Topic{{Name: "avro"}, {Name: "json"}, {Name: "protobuf"}}
	c := lab.New(t, lab.Options{SchemaRegistry: true, Topics: topics})
	cmd := exec.CommandContext(t.Context(), clientsFolder(t)+"/venv/bin/python", "testdata/values.py")
	cmd.Env = append(os.Environ(), "KAFKA_BOOTSTRAP_SERVERS="+c.Addrs()[0], "SCHEMA_REGISTRY_URL="+c.RegistryURL(),
		"TMPDIR="+t.TempDir(), "NO_PROXY=127.0.0.1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	read := func(topic string, decode bool) (all []lab.Record) {
		for r, err := range c.Consume(t.Context(), topic, lab.Selection{Decode: decode}) {
			kit.Must(t, err)
			all = append(all, r)
		}
		return all
	}
	for _, topic := range topics {
		shown := read(topic.Name, true)
		_, err := c.Produce(t.Context(), topic.Name+"-again", shown...)
		kit.Must(t, err)
		written, again := read(topic.Name, false), read(topic.Name+"-again", false)
		if len(written) != 200 || len(again) != 200 {
			t.Fatalf("%s has %d records, and its copy %d", topic.Name, len(written), len(again))
		}
		for i := range written {
			if shown[i].ValueSchemaID == 0 || !reflect.DeepEqual(written[i], again[i]) {
				t.Errorf("%q is shown as %s%s, and comes back as %q", written[i].Value, shown[i].Value,
					shown[i].ValueError, again[i].Value)
				break
			}
		}
	}
}
