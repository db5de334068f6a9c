package network_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/testkit/fake"
)

func TestAConnectionOverTheLimitIsClosedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := fake.NewNetwork().Host(netip.MustParseAddr("127.0.0.1"))
		listener, err := host.Listen("127.0.0.1:80")
		if err != nil {
			t.Fatal(err)
		}
		defer network.ServeHTTP(t.Context(), listener, http.NotFoundHandler(), slog.New(slog.DiscardHandler)).Close()
		for n := 1; n <= network.MaxHTTPConnections+1; n++ {
			conn, err := host.Dial(t.Context(), "127.0.0.1:80")
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			_ = conn.SetDeadline(time.Now().Add(time.Millisecond))
			if _, err := conn.Read(make([]byte, 1)); (err == io.EOF) != (n > network.MaxHTTPConnections) { //nolint:errorlint // Read returns it bare.
				t.Fatalf("connection %d: %v", n, err)
			}
		}
	})
}
