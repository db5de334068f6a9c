package httpapi_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/lab"
)

func TestWithAuthenticationTheHTTPAPIAsksForItsToken(t *testing.T) {
	t.Parallel()
	var logged bytes.Buffer
	c := lab.New(t, lab.Options{
		Users: map[string]string{"alice": "hunter2"}, TLS: true,
		Logger: slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}
	var shown strings.Builder
	expect := func(want int, url string, header ...string) {
		t.Helper()
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		if header != nil {
			req.Header.Set(header[0], header[1])
			req.Host = "another-name.example"
		}
		resp, err := browser.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		_, _ = io.Copy(&shown, resp.Body)
		if want != 0 && resp.StatusCode != want {
			t.Errorf("%s with %q: got %s, want %d", url, header, resp.Status, want)
		}
	}
	settings := c.URL() + "/v1/config"
	expect(http.StatusOK, c.URL()+"/healthz")
	expect(http.StatusUnauthorized, settings)
	expect(http.StatusUnauthorized, settings, "Authorization", "Bearer guess")
	expect(http.StatusUnauthorized, c.URL()+"/?token=guess")
	expect(http.StatusOK, settings, "Authorization", "Bearer "+c.Token())
	expect(0, c.PageURL())
	expect(http.StatusOK, settings)
	expect(http.StatusForbidden, settings, "Origin", "http://evil.example")

	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	for _, secret := range []string{"hunter2", "PRIVATE KEY", c.Token()} {
		if strings.Contains(shown.String()+logged.String()+c.PageURL(), secret) {
			t.Errorf("%s is given away", secret)
		}
	}
}

func TestALastingBrokerWithAuthenticationHasNoHTTPUnlessGivenAnAddressAndAToken(t *testing.T) {
	t.Parallel()
	start := func(settings map[string]string) (*lab.Cluster, error) {
		static, err := config.New(map[string]string{"listeners": "PLAINTEXT://127.0.0.1:0"})
		if err != nil {
			t.Fatal(err)
		}
		c, err := lab.Start(t.Context(), lab.Options{
			Config: static, Dir: t.TempDir(), Settings: settings, Users: map[string]string{"alice": "secret"},
		})
		if err == nil {
			t.Cleanup(func() { _ = c.Close() })
		}
		return c, err
	}
	if c, err := start(nil); err != nil || c.URL() != "" {
		t.Errorf("by default: got %v, want it off", err)
	}
	settings := map[string]string{"minikafka.http.listener": "127.0.0.1:0"}
	if _, err := start(settings); err == nil || !strings.Contains(err.Error(), "MINIKAFKA_HTTP_TOKEN") {
		t.Errorf("without a token: got %v", err)
	}
	settings["minikafka.http.token"] = "mine"
	if c, err := start(settings); err != nil || c.Token() != "mine" {
		t.Errorf("with a token: got %v", err)
	}
}
