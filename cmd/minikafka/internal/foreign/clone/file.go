package clone

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

// projectFile is the text of minikafka.toml.
func (c *cloner) projectFile(notes []string) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# A copy of the cluster at %s, made by minikafka clone on %s.\n",
		console.Printable(c.Source.BootstrapServer), time.Now().Format(time.DateOnly))
	for _, note := range notes {
		fmt.Fprintf(&out, "# %s\n", note)
	}
	fmt.Fprintf(&out, "\nbrokers = %d\nkafka-version = %s\n", c.Brokers, quote(string(c.release)))
	if c.cluster.Registry != nil {
		out.WriteString("schema-registry = true\n")
	}
	if c.folder.hasFixtures.Load() {
		fmt.Fprintf(&out, "fixtures = %s\n", quote(fixturesName))
	}
	writeSettings(&out, "\n[settings]", c.settings)
	for _, t := range c.topics {
		table := "topics." + key(t.Name)
		fmt.Fprintf(&out, "\n[%s]\npartitions = %d\nreplicas = %d\n", table, t.Partitions, t.ReplicationFactor)
		writeSettings(&out, "["+table+".configs]", t.Configs)
	}
	return out.Bytes()
}

func writeSettings(out *bytes.Buffer, heading string, settings map[string]string) {
	if len(settings) > 0 {
		fmt.Fprintln(out, heading)
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(out, "%s = %s\n", key(name), value(settings[name]))
	}
}

// key takes a name of a topic or a setting. Of their characters, only a dot means something to TOML.
func key(name string) string {
	if strings.Contains(name, ".") {
		return quote(name)
	}
	return name
}

func value(text string) string {
	number, err := strconv.ParseInt(text, 10, 64)
	if err == nil && strconv.FormatInt(number, 10) == text || text == "true" || text == "false" {
		return text
	}
	return quote(text)
}

// quote relies on TOML having the escapes of JSON. It needs one more, for DEL.
func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // What is not UTF-8 becomes U+FFFD, as it does in Kafka.
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}
