package httpapi_test

import (
	"net/http"
	"testing"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestNoConfirmationIsAskedForWhatWouldBeRefused(t *testing.T) {
	f := labtest.Start(t, lab.Options{Dir: t.TempDir()}, "orders")
	for _, c := range []struct {
		method, path, body string
		status             int
	}{
		{"POST", "/v1/advance", `{"duration": "1h"}`, http.StatusPreconditionRequired},
		{"POST", "/v1/advance", `{"duration": "0s"}`, http.StatusBadRequest},
		{"POST", "/v1/reset", `{"except": ["orders"]}`, http.StatusPreconditionRequired},
		{"POST", "/v1/reset", `{"except": ["["]}`, http.StatusBadRequest},
		{"PUT", "/v1/snapshot", `no archive`, http.StatusBadRequest},
		{"PUT", "/v1/snapshot", f.Source("/v1/snapshot", http.StatusOK), http.StatusPreconditionRequired},
	} {
		if status, answer := callRoute(t, f.Cluster, c.method, c.path, c.body); status != c.status {
			t.Errorf("%s %.40q: got %d %v, want %d", c.path, c.body, status, answer, c.status)
		}
	}
}
