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

func callRoute(t *testing.T, c *lab.Cluster, method, path, body string) (status int, answer any) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, c.URL()+path, strings.NewReader(body))
	httpapi.NoError(t, err)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	httpapi.NoError(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	httpapi.NoError(t, err)
	if err := json.Unmarshal(text, &answer); err != nil {
		t.Fatalf("%s %s answered %d, %q", method, path, resp.StatusCode, text)
	}
	return resp.StatusCode, answer
}

func joinGroup(t *testing.T, c *lab.Cluster) {
	t.Helper()
	consumer, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.ConsumerGroup("readers"), kgo.ConsumeTopics("orders"))
	httpapi.NoError(t, err)
	t.Cleanup(consumer.Close)
	httpapi.NoError(t, consumer.PollFetches(t.Context()).Err())
}

func TestEveryRouteAnswersAsOpenAPISays(t *testing.T) {
	t.Parallel()
	doc, err := openapi3.NewLoader().LoadFromData(httpapi.OpenAPI)
	httpapi.NoError(t, err)
	httpapi.NoError(t, doc.Validate(t.Context())) // The samples too, which are its examples.
	c := lab.New(t, lab.Options{Brokers: 2, SchemaRegistry: true, Audit: true})
	fill := strings.NewReplacer("{topic}", "orders", "{id}", "2", "{verb}", "kill", "{group}", "readers", "{subject}", "orders-value")
	for o := range httpapi.Samples {
		if strings.HasSuffix(o.Pattern, "/rebalance") { // From here on the group needs a member.
			joinGroup(t, c)
		}
		method, path, _ := strings.Cut(o.Pattern, " ")
		status, answer := callRoute(t, c, method, fill.Replace(path)+o.Query, o.Body)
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
		{"POST /v1/topics/orders/records", `{"records": [{"value": {"id": 1}}]}`, 400, "base64"},
	} {
		method, path, _ := strings.Cut(r.call, " ")
		status, answer := callRoute(t, c, method, path, r.body)
		if reason, _ := answer.(map[string]any)["error"].(string); status != r.status || !strings.Contains(reason, r.want) {
			t.Errorf("%s %s: got %d, %v; want %d, %q", r.call, r.body, status, answer, r.status, r.want)
		}
	}
}
