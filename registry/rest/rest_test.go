package rest

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/registry"
)

func newHandler(log registry.Log) http.Handler { return guarded(log, Guard{}) }

func guarded(log registry.Log, guard Guard) http.Handler {
	return Handler(registry.New(log, "", slog.New(slog.DiscardHandler)), guard, func() string { return "cluster" })
}

// send takes METHOD PATH [BODY], where `text` in the body stands for that text as a JSON string.
func send(h http.Handler, line string, headers ...string) string {
	words := append(strings.SplitN(line, " ", 3), "")
	body := regexp.MustCompile("`[^`]*`").ReplaceAllStringFunc(words[2], func(text string) string {
		quoted, _ := json.Marshal(strings.Trim(text, "`"))
		return string(quoted)
	})
	req, answer := httptest.NewRequest(words[0], "http://localhost"+words[1], strings.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			req.Host = headers[i+1]
		}
	}
	h.ServeHTTP(answer, req)
	return fmt.Sprint(answer.Code, " ", answer.Body)
}

// Each line of a story is a request, and after " => " its answer, in which … stands for anything. Two registries take
// turns, so each answer also shows that the records of the other say all.
func TestStories(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		story, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		log := &registry.MemoryLog{}
		handlers := []http.Handler{newHandler(log), newHandler(log)}
		for i, line := range strings.Split(strings.ReplaceAll(string(story), "\r", ""), "\n") {
			if request, want, found := strings.Cut(line, " => "); found {
				pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$"
				if got := send(handlers[i%2], request); !regexp.MustCompile(pattern).MatchString(got) {
					t.Errorf("%s:%d: got %s", file, i+1, got)
				}
			}
		}
	}
}

func TestTheGuardKeepsOutPages(t *testing.T) {
	open := Guard{Local: true}
	for _, c := range []struct {
		guard   Guard
		headers []string
		want    string
	}{
		{open, nil, "200"}, {open, []string{"Origin", "http://localhost"}, "403"},
		{open, []string{"Sec-Fetch-Site", "cross-site"}, "403"}, {open, []string{"Host", "rebound.example"}, "403"},
		{Guard{}, []string{"Host", "kafka:8081"}, "200"},
	} {
		if got := send(guarded(&registry.MemoryLog{}, c.guard), "GET /subjects", c.headers...); got[:3] != c.want {
			t.Errorf("%v with %v: got %s", c.guard, c.headers, got)
		}
	}
}

func TestLimitsGetAClearRefusal(t *testing.T) {
	h := newHandler(&registry.MemoryLog{})
	refused := func(got, want string) {
		t.Helper()
		if !strings.Contains(got, want) {
			t.Errorf("got %.200s, want %q", got, want)
		}
	}
	refused(send(h, `POST /subjects/s/versions {"schema":"`+strings.Repeat(" ", 2<<20)+`1"}`), "the limit is 1048576")
	refused(send(h, `POST /subjects/s/versions `+strings.Repeat(" ", 9<<20)), "413")
	refused(send(h, `POST /subjects/s/versions x`, "Content-Encoding", "gzip"), "415")
	got := send(h, "POST /subjects/0/versions {\"schema\":`\"int\"`}")
	for i := 0; i < 200 && got[:3] == "200"; i++ {
		got = send(h, fmt.Sprintf("POST /subjects/%d/versions {\"schema\":`\"int\"`,"+
			`"references":[{"name":"r","subject":"%d","version":1}]}`, i+1, i))
	}
	refused(got, "at most 100 steps")
}

func TestOnlyThePagesOfAllowedSitesMayCall(t *testing.T) {
	const site = "http://localhost:8000"
	h := guarded(&registry.MemoryLog{}, Guard{Origins: []string{site}, Methods: []string{"GET", "PUT"}})
	for _, c := range []struct{ method, origin, asks, want string }{
		{"GET", site, "", "200 " + site},
		{"OPTIONS", site, "PUT", "204 " + site},
		{"OPTIONS", site, "DELETE", "403 " + site},
		{"DELETE", site, "", "403 " + site},
		{"GET", "http://localhost:8001", "", "403 "},
		{"OPTIONS", "http://localhost:8001", "GET", "403 "},
		{"GET", "", "", "200 "},
	} {
		req, answer := httptest.NewRequest(c.method, "http://localhost/config", nil), httptest.NewRecorder()
		req.Header.Set("Origin", c.origin)
		req.Header.Set("Access-Control-Request-Method", c.asks)
		h.ServeHTTP(answer, req)
		if got := fmt.Sprint(answer.Code, " ", answer.Header().Get("Access-Control-Allow-Origin")); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestTheAnswerHasTheTypeThatWasAskedFor(t *testing.T) {
	const v1, plain = "application/vnd.schemaregistry.v1+json", "application/json"
	for accept, want := range map[string]string{
		"": v1, "*/*": v1, plain: plain, plain + ", text/plain, */*": plain, plain + ", " + v1: v1, v1 + ";q=0.5, " + plain: plain,
	} {
		req, answer := httptest.NewRequest(http.MethodGet, "http://localhost/nothing", nil), httptest.NewRecorder()
		req.Header.Set("Accept", accept)
		newHandler(&registry.MemoryLog{}).ServeHTTP(answer, req)
		if got := answer.Header().Get("Content-Type"); got != want {
			t.Errorf("%q: got %s", accept, got)
		}
	}
}
