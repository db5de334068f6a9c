package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/bulk"
	"github.com/minikafka/minikafka/internal/network"
)

// apiFlags are those of every subcommand that calls a running broker's HTTP API.
type apiFlags struct {
	HTTP string `name:"http" placeholder:"ADDR" help:"The broker, if not that of $$MINIKAFKA_HTTP or this folder."`
	JSON bool   `name:"json" help:"Print JSON instead of text."`

	named bool // The broker that answers has been named on stderr.
}

// apiCall is one request. A body is sent as JSON, unless it is a bulkBody or the reader of an archive.
type apiCall struct {
	method, path string
	body         any
}

// bulkBody is records in their binary form.
type bulkBody []byte

func get(path string) apiCall { return apiCall{method: http.MethodGet, path: path} }

func post(path string, body any) apiCall { return apiCall{http.MethodPost, path, body} }

// topicPath is the route of a topic, or of something under it.
func topicPath(topic, rest string) string {
	return strings.TrimSuffix("/v1/topics/"+pathSegment(topic)+"/"+rest, "/")
}

// pathSegment escapes dots too, or the server would tidy "." and ".." out of the path.
func pathSegment(text string) string { return strings.ReplaceAll(url.PathEscape(text), ".", "%2E") }

// show makes a call and prints its answer: as it came with --json, and otherwise through render.
func show[T any](ctx context.Context, f *apiFlags, call apiCall, render func(*console.Printer, *T)) error {
	if f.JSON {
		text, err := f.do(ctx, call)
		if err == nil {
			_, err = os.Stdout.Write(text)
		}
		return err
	}
	answer, err := fetch[T](ctx, f, call)
	if err != nil {
		return err
	}
	p := console.NewPrinter(os.Stdout)
	render(p, answer)
	return p.Flush()
}

// say renders an answer that has nothing to show.
func say(line string) func(*console.Printer, *struct{}) {
	return func(p *console.Printer, _ *struct{}) { p.Linef("%s", line) }
}

// fetch makes a call and decodes its answer.
func fetch[T any](ctx context.Context, f *apiFlags, call apiCall) (*T, error) {
	text, err := f.do(ctx, call)
	if err != nil {
		return nil, err
	}
	return parseAnswer[T](text)
}

func parseAnswer[T any](text []byte) (*T, error) {
	var answer T
	if err := json.Unmarshal(text, &answer); err != nil {
		return nil, fmt.Errorf("the broker's answer is not what this version of minikafka expects: %w", err)
	}
	return &answer, nil
}

// refusalError is the broker's own message, with the HTTP status that came with it.
type refusalError struct {
	status  int
	message string
}

// Error keeps the lines of a wait's timeout, which has one for each reason. Any other message is one line.
func (r *refusalError) Error() string {
	if r.status != http.StatusRequestTimeout {
		return console.Printable(r.message)
	}
	lines := strings.Split(r.message, "\n")
	for i, line := range lines {
		lines[i] = console.Printable(line)
	}
	return strings.Join(lines, "\n")
}

// do returns the whole body of a successful answer.
func (f *apiFlags) do(ctx context.Context, call apiCall) ([]byte, error) {
	return f.doInto(ctx, call, nil)
}

// doInto is do in the memory of a buffer.
func (f *apiFlags) doInto(ctx context.Context, call apiCall, buffer []byte) ([]byte, error) {
	body, err := f.open(ctx, call)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	text := bytes.NewBuffer(buffer[:0])
	if _, err := text.ReadFrom(body); err != nil {
		return nil, fmt.Errorf("asking the broker: %w", network.ExplainEOF(err, "its answer was complete"))
	}
	return text.Bytes(), nil
}

// open returns the body of a successful answer, for the caller to close.
func (f *apiFlags) open(ctx context.Context, call apiCall) (io.ReadCloser, error) {
	if strings.Contains(call.path+"/", "//") {
		return nil, errors.New("the name of a topic, a group, a subject or a node cannot be empty")
	}
	to, err := f.findTarget(ctx)
	if err != nil {
		return nil, err
	}
	address := to.address
	req, err := call.request(ctx, to)
	if err != nil {
		return nil, err
	}
	resp, err := send(req)
	if err != nil {
		return nil, fmt.Errorf("no minikafka answers at %s; start one, or give the http= address of its ready line "+
			"with --http or MINIKAFKA_HTTP: %w", address, network.ExplainEOF(err, "it answered"))
	}
	bootstrap := resp.Header.Get("Minikafka-Bootstrap")
	if bootstrap != "" && !f.named && to.mayBeWrong(bootstrap, resp.StatusCode) {
		f.named = true
		folder, _ := url.PathUnescape(resp.Header.Get("Minikafka-Data"))
		line := fmt.Sprintf("broker %s, http://%s, data in %s", bootstrap, address, folder)
		fmt.Fprintln(os.Stderr, console.Printable(line))
	}
	if bootstrap != "" && resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	var failure struct {
		Error string `json:"error"`
	}
	if json.NewDecoder(resp.Body).Decode(&failure) != nil || failure.Error == "" {
		return nil, fmt.Errorf("%s answered %s, and not as this version of minikafka would",
			address, console.Printable(resp.Status))
	}
	return nil, &refusalError{resp.StatusCode, failure.Error}
}

func send(req *http.Request) (*http.Response, error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}} // Without the environment's proxy.
	return client.Do(req)
}

func (c apiCall) request(ctx context.Context, to target) (*http.Request, error) {
	var body io.Reader
	mediaType := "application/json"
	switch given := c.body.(type) {
	case nil:
	case bulkBody:
		body, mediaType = bytes.NewReader(given), bulk.MediaType
	case io.Reader:
		body, mediaType = given, "application/x-tar"
	default:
		text, err := json.Marshal(given)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(text)
	}
	req, err := http.NewRequestWithContext(ctx, c.method, "http://"+to.address+c.path, body)
	if err != nil {
		return nil, fmt.Errorf("%q is not an HTTP address; --http and MINIKAFKA_HTTP take HOST:PORT: %w", to.address, err)
	}
	req.Header.Set("Content-Type", mediaType)
	if to.token != "" {
		req.Header.Set("Authorization", "Bearer "+to.token)
	}
	return req, nil
}
