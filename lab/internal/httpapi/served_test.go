package httpapi_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func callRoute(t *testing.T, c *lab.Cluster, method, path, body string) (status int, answer any) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, c.URL()+path, strings.NewReader(body))
	noError(t, err)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	noError(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	noError(t, err)
	if err := json.Unmarshal(text, &answer); err != nil {
		t.Fatalf("%s %s answered %d, %q", method, path, resp.StatusCode, text)
	}
	return resp.StatusCode, answer
}

func joinGroup(t *testing.T, c *lab.Cluster) {
	t.Helper()
	consumer, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.ConsumerGroup("readers"), kgo.ConsumeTopics("orders"))
	noError(t, err)
	t.Cleanup(consumer.Close)
	noError(t, consumer.PollFetches(t.Context()).Err())
}

func TestEveryRouteAnswersAsOpenAPISays(t *testing.T) {
	t.Parallel()
	doc, err := openapi3.NewLoader().LoadFromFile("openapi.json")
	noError(t, err)
	noError(t, doc.Validate(t.Context())) // Its examples too.
	c := lab.New(t, lab.Options{Brokers: 2, SchemaRegistry: true, Audit: true, Waive: []string{"not-shaken"}})
	fill := strings.NewReplacer("{topic}", "orders", "{id}", "2", "{test}", "1", "{verb}", "kill", "{group}", "readers", "{subject}", "orders-value")
	for _, o := range httpapi.Verbs() {
		if strings.HasSuffix(o.Pattern, " /v1/snapshot") { // Its bodies are not JSON, and the subcommand's test calls it.
			continue
		}
		if strings.HasSuffix(o.Pattern, "/rebalance") { // From here on the group needs a member.
			joinGroup(t, c)
		}
		method, path, _ := strings.Cut(o.Pattern, " ")
		query, body := "", o.Example
		if strings.HasPrefix(o.Example, "?") {
			query, body = o.Example, ""
		}
		status, answer := callRoute(t, c, method, fill.Replace(path)+query, body)
		if status != http.StatusOK {
			t.Fatalf("%s answered %d: %v", o.Pattern, status, answer)
		}
		schema := doc.Paths.Value(path).GetOperation(method).Responses.Status(status).Value.Content["application/json"].Schema
		if err := schema.Value.VisitJSON(answer); err != nil {
			t.Errorf("%s: %.300v", o.Pattern, err)
		}
	}
}

func TestARefusedRequestGetsItsStatusAndAReason(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Dir: t.TempDir(), Topics: []lab.Topic{{Name: "orders"}}})
	for _, r := range []struct {
		call, body string
		status     int
		want       string
	}{
		{"POST /v1/reset", ``, 428, `"confirm": true`},
		{"POST /v1/reset", `{"keepTopics": true}`, 428, `"confirm": true`},
		{"POST /v1/reset", `{"keep": true, "confirm": true}`, 400, `"keep"`},
		{"POST /v1/advance", `{"duration": "8d"}`, 428, "for good"},
		{"POST /v1/advance", `{"duration": "8", "confirm": true}`, 400, "ms, s, m, h, d or w"},
		{"POST /v1/nodes/1/crash", ``, 400, "heal, isolate, kill"},
		{"POST /v1/nodes/one/kill", ``, 404, "choose from 1"},
		{"POST /v1/nodes/1/lag", ``, 409, "--brokers 3"},
		{"GET /v1/topics/orders/records?from=start", ``, 400, "partition, offset, max"},
		{"GET /v1/topics/orders/records?offset=-1", ``, 400, "from 0 up"},
		{"GET /v1/topics/orders/records?partition=4294967296", ``, 400, "from 0 up"},
		{"GET /v1/topics/orders/records?since=-1s", ``, 400, "since must be a duration"},
		{"GET /v1/topics/orders/records?header=a", ``, 400, "header must be KEY=VALUE"},
		{"GET /v1/topics/orders/records?encoding=hex", ``, 400, "encoding must be text or base64"},
		{"GET /v1/topics/orders/explain?with=retention.ms", ``, 400, "with: "},
		{"GET /v1/topics/orders/explain?partitions=1", ``, 400, "choose from partition, with"},
		{"GET /v1/trace?errors=maybe", ``, 400, "errors must be true or false"},
		{"POST /v1/topics/orders/records", `{"records": [{"value": {"id": 1}}]}`, 400, "base64"},
	} {
		method, path, _ := strings.Cut(r.call, " ")
		status, answer := callRoute(t, c, method, path, r.body)
		reason, _ := answer.(map[string]any)["error"].(string)
		if status != r.status || !strings.Contains(reason, r.want) {
			t.Errorf("%s %s: got %d, %v; want %d, %q", r.call, r.body, status, answer, r.status, r.want)
		}
	}
}
