//go:build unix

package promises

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/lab"
)

var release = flag.Bool("release", false, "record today's surface as the released one")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stillHas fails the test for each line of a file in testdata that is not among today's lines.
func stillHas(t *testing.T, file string, today []string) {
	t.Helper()
	today = slices.Compact(slices.Sorted(slices.Values(today)))
	path := filepath.Join("testdata", file)
	if *release {
		must(t, os.WriteFile(path, []byte(strings.Join(today, "\n")+"\n"), 0o644))
	}
	released, err := os.ReadFile(path)
	must(t, err)
	for line := range strings.Lines(string(released)) {
		if _, found := slices.BinarySearch(today, strings.TrimSpace(line)); !found {
			t.Errorf("this was released, and is gone or changed: %s", line)
		}
	}
}

func get(t *testing.T, c *lab.Cluster, path string) []byte {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.URL()+path, nil)
	must(t, err)
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return body
}

func TestRoutesAndTheirFieldsRemain(t *testing.T) {
	doc, err := openapi3.NewLoader().LoadFromData(get(t, lab.New(t, lab.Options{}), "/v1/openapi.json"))
	must(t, err)
	var lines []string
	for path, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			route := method + " " + path
			for _, p := range op.Parameters {
				lines = append(lines, fields(route+" takes "+p.Value.In+" "+p.Value.Name, p.Value.Schema.Value, true)...)
			}
			if body := op.RequestBody; body != nil && body.Value.Content["application/json"] != nil {
				lines = append(lines, fields(route+" takes body", body.Value.Content["application/json"].Schema.Value, true)...)
			}
			if answer := op.Responses.Status(http.StatusOK).Value.Content["application/json"]; answer != nil {
				lines = append(lines, fields(route+" gives body", answer.Schema.Value, false)...)
			}
		}
	}
	stillHas(t, "routes.txt", lines)
}

// fields lists a value and all that it holds, each with its type. A request may not come to need more than it did,
// and an answer may not come to leave out what it always had.
func fields(name string, s *openapi3.Schema, request bool) []string {
	kinds := slices.Clone(s.Type.Slice())
	for _, choice := range s.OneOf {
		kinds = append(kinds, choice.Value.Type.Slice()...)
	}
	lines := []string{name + ": " + strings.Join(kinds, " or ")}
	if request && len(s.Properties) > 0 {
		lines = append(lines, fmt.Sprintf("%s: needs %v", name, slices.Sorted(slices.Values(s.Required))))
	}
	for _, value := range s.Enum {
		lines = append(lines, fmt.Sprintf("%s: may be %v", name, value))
	}
	for _, field := range slices.Sorted(maps.Keys(s.Properties)) {
		if !request && slices.Contains(s.Required, field) {
			lines = append(lines, name+"."+field+": always there")
		}
		lines = append(lines, fields(name+"."+field, s.Properties[field].Value, request)...)
	}
	for _, element := range []*openapi3.SchemaRef{s.Items, s.AdditionalProperties.Schema} {
		if element != nil {
			lines = append(lines, fields(name+"[]", element.Value, request)...)
		}
	}
	return lines
}

func TestSettingsAndMetricsRemain(t *testing.T) {
	c := lab.New(t, lab.Options{Topics: []lab.Topic{{Name: "orders"}}})
	var lines []string
	for scope, topic := range map[string]string{"broker": "", "topic": "orders"} {
		report, err := c.Config(t.Context(), topic)
		must(t, err)
		for _, v := range report.Nodes[0].Values {
			lines = append(lines, scope+" "+v.Key)
		}
	}
	stillHas(t, "settings.txt", lines)
	stillHas(t, "metrics.txt", regexp.MustCompile(`(?m)^# TYPE .*$`).FindAllString(string(get(t, c, "/metrics")), -1))
}

func TestSubcommandsAndFlagsRemain(t *testing.T) {
	binary, err := cluster.Minikafka()
	must(t, err)
	stillHas(t, "commands.txt", commandsUnder(t, binary, ""))
}

var (
	flagInHelp    = regexp.MustCompile(`(?m)^  (?:(-\w), | *)(--[\w-]+=?)`)
	headingInHelp = regexp.MustCompile(`(?m)^[A-Z].*:$`)
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z-]+(?: [a-z-]+)?)(?:  |$)`)
)

// commandsUnder reads a command's help, and that of each of its subcommands.
func commandsUnder(t *testing.T, binary, command string) []string {
	out, err := exec.CommandContext(t.Context(), binary, append(strings.Fields(command), "--help")...).Output()
	must(t, err)
	_, help, _ := strings.Cut(string(out), "\nFlags:\n")
	flags, subcommands := help, ""
	if heading := headingInHelp.FindStringIndex(help); heading != nil {
		flags, subcommands = help[:heading[0]], help[heading[1]:]
	}
	name := strings.TrimSpace("minikafka " + command)
	lines := []string{name}
	for _, found := range flagInHelp.FindAllStringSubmatch(flags, -1) {
		lines = append(lines, name+" "+found[2], strings.TrimSpace(name+" "+found[1]))
	}
	for _, found := range commandInHelp.FindAllStringSubmatch(subcommands, -1) {
		lines = append(lines, commandsUnder(t, binary, found[1])...)
	}
	return lines
}
