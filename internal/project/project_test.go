package project

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
)

const sample = `brokers = 3
port = 9192
schema-registry = "127.0.0.1:8181"
fixtures = "testdata"
chaos = 7
chaos-kinds = ["delay"]

[topics.orders]
partitions = 6
replicas = 3
configs = { "retention.ms" = 3600000, cleanup.policy = ["compact", "delete"] }

[topics."orders.dead"]

[settings]
"auto.create.topics.enable" = false
num.partitions = 4
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// inProject writes the file, and moves to the folder testdata beside it.
func inProject(t *testing.T, text string) (root string) {
	root = withoutLinks(t.TempDir())
	must(0, os.Mkdir(filepath.Join(root, "testdata"), 0o700))
	must(0, os.WriteFile(filepath.Join(root, FileName), []byte(text), 0o600))
	t.Chdir(filepath.Join(root, "testdata"))
	return root
}

func TestAFileIsFoundAboveAndReadHoweverItWasSaved(t *testing.T) {
	for name, text := range map[string]string{
		"clean":    sample,
		"CRLF":     strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":       strings.ReplaceAll(sample, "\n", "\r"),
		"BOM":      "\ufeff" + sample,
		"indented": strings.ReplaceAll(sample, "\n", " \n\t"),
		"UTF-16":   must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)),
	} {
		t.Run(name, func(t *testing.T) {
			root := inProject(t, text)
			f := must(Load("."))
			want := []api.Topic{{
				Name: "orders", Partitions: 6, ReplicationFactor: 3,
				Configs: map[string]string{"retention.ms": "3600000", "cleanup.policy": "compact,delete"},
			}, {Name: "orders.dead"}}
			if got := must(f.Topics(nil, 3)); !reflect.DeepEqual(got, want) {
				t.Errorf("the topics are %+v", got)
			}
			if f.Brokers != 3 || f.Fixtures != filepath.Join(root, "testdata") || *f.ChaosOptions().Seed != 7 {
				t.Errorf("the file is %+v", f)
			}
			static := must(f.Config(config.Sources{}))
			b := static.Broker()
			if b.Listeners[0].Port != 9192 || b.LogDirs[0] != filepath.Join(root, "minikafka-data") || !b.SchemaRegistry {
				t.Errorf("it listens on %v, with data in %v", b.Listeners, b.LogDirs)
			}
			if got := static.Origin("num.partitions"); got != filepath.Join("..", FileName)+":17" {
				t.Errorf("num.partitions comes from %q", got)
			}
		})
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nbrokres = 3":                         ":2: brokres: unknown key; the nearest is brokers",
		"schema_registry = true":                ":1: schema_registry: unknown key; the nearest is schema-registry",
		`brokers = "3"`:                         ":1: brokers: expected a whole number from 1 to 50",
		"port\u00a0= 1":                         ":1: this is not valid TOML at column 5: U+00A0",
		"data = “a”":                            ":1: this is not valid TOML at column 8: U+201C",
		"port = 70000":                          ":1: port: expected a whole number from 0 to 65535",
		"port = 1\nport = 2":                    ":2: this is not valid TOML",
		`data = "C:\data"`:                      "in a path, write / for each",
		`fixtures = "gone"`:                     ":1: fixtures: ",
		`waive = ["nothing"]`:                   ":1: waive: ",
		"chaos = true":                          `:1: chaos: expected a whole number, or "random"`,
		"num.partitions = 3":                    ":1: num.partitions: a key of server.properties belongs under [settings]",
		"[settings]\nbrokers = 3":               ":2: settings.brokers: brokers belongs at the top",
		"[settings]\n\"num.partition\" = 3":     ":2: settings.num.partition: unknown key; did you mean num.partitions?",
		"[settings]\n\nnum.partitions = 0":      ":3: num.partitions=0: ",
		"[topics.a]\npartitons = 3":             ":2: topics.a.partitons: unknown key; the nearest is partitions",
		"[topics.a]\nretention.ms = 3":          ":2: topics.a.retention.ms: a topic's setting goes in its configs",
		"[topics.a.configs]\nretention.m = 3":   "did you mean retention.ms?",
		"[topics.a.configs]\nretention.ms='1h'": ":2: topics.a.configs.retention.ms: ",
		"[topics.a.v1]":                         "needs quotes if it has dots",
		"[topics.'a b']":                        ":1: topics.a b: ",
		"[[topics]]\nname = 'a'":                ":1: topics: expected a table for each topic",
		"[topics.a]\nreplicas = 3":              ":2: the topic a has 3 replicas",
		`"\u001b[2J" = 1`:                       `:1: "\x1b[2J": unknown key`,
		"http = 'nowhere'":                      ":1: minikafka.http.listener=nowhere: ",
	} {
		inProject(t, text)
		f, err := Load(".")
		if err == nil {
			_, err = f.Topics(nil, 1)
		}
		if err == nil {
			_, err = f.Config(config.Sources{})
		}
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), FileName) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestOptionsWinOverTheFile(t *testing.T) {
	inProject(t, sample)
	f := must(Load("."))
	if got := must(f.Topics([]api.Topic{{Name: "orders"}}, 3)); len(got) != 2 || got[0].Partitions != 0 {
		t.Errorf("the topics are %+v", got)
	}
	if got := must(f.Topics(nil, 1)); got[0].ReplicationFactor != 1 {
		t.Errorf("on one broker, the topics are %+v", got)
	}
	static := must(f.Config(config.Sources{Overrides: []string{"num.partitions=2", "listeners=PLAINTEXT://:7000"}}))
	if static.Origin("num.partitions") != "--override" || static.Broker().Listeners[0].Port != 7000 {
		t.Errorf("it listens on %v", static.Broker().Listeners)
	}
}

func TestATestTakesNoneOfTheFilesAddresses(t *testing.T) {
	root := inProject(t, `port = 9192
http = "127.0.0.1:8192"
schema-registry = "127.0.0.1:8181"
config = "server.properties"
settings."minikafka.http.token" = "0123456789abcdef"`)
	properties := "listeners=PLAINTEXT://:7000,SECOND://:7100\nadvertised.listeners=PLAINTEXT://far:7000\n" +
		"listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SECOND:PLAINTEXT\n"
	must(0, os.WriteFile(filepath.Join(root, "server.properties"), []byte(properties), 0o600))
	b := must(must(Load(".")).ConfigOnFreePorts(config.Sources{})).Broker()
	for _, l := range b.Listeners {
		if l.Port != 0 || l.AdvertisedPort != 0 || l.AdvertisedHost == "far" {
			t.Errorf("it has the listener %+v", l)
		}
	}
	if len(b.Listeners) != 2 || b.HTTPListener != anyPort || b.SchemaRegistryListener != anyPort || b.HTTPToken != "" {
		t.Errorf("it has %v, %s and %s", b.Listeners, b.HTTPListener, b.SchemaRegistryListener)
	}
}

func TestKafkaVersionIsReadAsItIsWritten(t *testing.T) {
	for value, want := range map[string]config.Release{`"3.6.2"`: "3.6", `4.0`: "4.0", `3.10`: "", `true`: ""} {
		inProject(t, "kafka-version = "+value)
		var static *config.Static
		f, err := Load(".")
		if err == nil {
			static, err = f.ConfigOnFreePorts(config.Sources{})
		}
		switch {
		case want == "" && (err == nil || !strings.Contains(err.Error(), FileName+":1")):
			t.Errorf("%s is not refused with its line: %v", value, err)
		case want != "" && (err != nil || static.Broker().Release != want):
			t.Errorf("%s does not give %s: %v", value, want, err)
		}
	}
}
