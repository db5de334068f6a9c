package schemas

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
)

func TestASchemaIsFetchedOnceAndAFailureIsNotTakenForItsAbsence(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/schemas/ids/7/versions":
			fmt.Fprint(w, `[{"subject": "..", "version": 3}]`)
		case "/subjects/../versions/3":
			fmt.Fprint(w, `{"id": 7, "schema": "\"int\""}`)
		case "/schemas/ids/8/versions":
			w.WriteHeader(http.StatusForbidden)
		case "/schemas/ids/9/versions":
			w.WriteHeader(http.StatusBadGateway)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	decode, err := NewDecoders(&foreign.Registry{URL: server.URL, HTTP: server.Client()}).For(t.Context(), "t")
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		for i, want := range []string{"has no schema 6", "21", "does not let the user", "502 Bad Gateway"} {
			r := api.Record{Value: api.Bytes{0, 0, 0, 0, byte(6 + i), 42}}
			decode(&r)
			if got := string(r.Value) + r.ValueError; !strings.Contains(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
	if requests.Load() != 6 {
		t.Errorf("%d requests", requests.Load())
	}
}
