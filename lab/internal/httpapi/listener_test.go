package httpapi_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestTheHTTPListenerRefusesOtherSitesAndExplainsBadRequests(t *testing.T) {
	r := labtest.Start(t, lab.Options{}, "orders")
	const explain = "/v1/topics/orders/explain"
	for _, c := range []struct {
		path, header, value string
		status              int
		body                string
	}{
		{explain, "Origin", r.URL(), 200, `"topic": "orders"`},
		{explain, "Host", "localhost:1234", 200, ""},
		{explain, "Host", "localhost.example.com", 403, "Host"},
		{explain, "Origin", "http://example.com", 403, "another site"},
		{explain, "Origin", "http://127.0.0.1:1", 403, "another site"},
		{explain, "Origin", "null", 403, "another site"},
		{explain, "Sec-Fetch-Site", "cross-site", 403, "another site"},
		{"/v1/topics/odrers/explain", "Accept", "*/*", 404, "orders"},
		{explain + "?partition=1", "Accept", "*/*", 404, "0 to 0"},
		{explain + "?with=retention.ms", "Accept", "*/*", 400, "KEY=VALUE"},
		{explain + "?with=retention.ms%3D1h", "Accept", "*/*", 400, "retention.ms"},
		{explain + "?with=cleanup.policy%3D[compact,delete]", "Accept", "*/*", 200, "compact,delete"},
	} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, r.URL()+c.path, http.NoBody)
		r.Must(err)
		req.Header.Set(c.header, c.value)
		req.Host, req.Close = req.Header.Get("Host"), true
		resp, err := http.DefaultClient.Do(req)
		r.Must(err)
		body, err := io.ReadAll(resp.Body)
		r.Must(errors.Join(err, resp.Body.Close()))
		if resp.StatusCode != c.status || !strings.Contains(string(body), c.body) {
			t.Errorf("%s with %s: %s got %d %s", c.path, c.header, c.value, resp.StatusCode, body)
		}
	}
}

func TestATakenHTTPPortStopsTheStartOnlyIfItWasChosen(t *testing.T) {
	t.Parallel()
	first := lab.New(t, lab.Options{})
	taken := map[string]string{"minikafka.http.listener": strings.TrimPrefix(first.URL(), "http://")}
	_, err := lab.Start(t.Context(), lab.Options{Settings: taken})
	if err == nil || !strings.Contains(err.Error(), "--http") {
		t.Errorf("got %v", err)
	}
	if off := lab.New(t, lab.Options{Settings: map[string]string{"minikafka.http.listener": "off"}}); off.URL() != "" {
		t.Errorf("it serves %s", off.URL())
	}

	if holder, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:8092"); err == nil {
		defer holder.Close()
	}
	defaults, err := config.New(map[string]string{"listeners": "PLAINTEXT://127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	if url := lab.New(t, lab.Options{Config: defaults, Ephemeral: true}).URL(); url == "" {
		t.Error("it serves no HTTP")
	}
}
