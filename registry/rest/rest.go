// Package rest serves a registry with the routes, bodies and error codes of Confluent's Schema Registry 8.
package rest

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minikafka/minikafka/registry"
)

const (
	// maxBodyBytes holds the largest schema, however it is escaped.
	maxBodyBytes = 8 << 20
	bodyTimeout  = 10 * time.Second
)

// call is one request.
type call struct {
	*http.Request
	registry  *registry.Registry
	query     url.Values
	body      []byte
	context   string // From a /contexts/NAME prefix.
	mayChange func() error
	values    []string // The parts of the path that the route left open.
}

// route has a * for each part of the path that is open.
type route struct {
	method, path string
	serve        func(*call) (any, error)
}

// bareText is an answer that is sent as it is.
type bareText string

// Handler serves the routes.
func Handler(r *registry.Registry, guard Guard, clusterID func() string) http.Handler {
	routes := allRoutes(clusterID)
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", answerType(req.Header.Values("Accept")))
		if guard.answerBrowser(w, req) {
			return
		}
		c := &call{Request: req, registry: r, query: req.URL.Query()}
		answer, err := c.serve(w, guard, routes)
		if err != nil {
			writeError(w, err)
			return
		}
		write(w, http.StatusOK, answer)
	})
}

func (c *call) serve(w http.ResponseWriter, guard Guard, routes []route) (answer any, err error) {
	if c.mayChange, err = guard.admit(c.Request); err != nil {
		return nil, err
	}
	if err := c.readBody(w); err != nil {
		return nil, err
	}
	return c.dispatch(routes)
}

func (c *call) readBody(w http.ResponseWriter) (err error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // Only a test's recorder has no deadlines.
	if c.body, err = io.ReadAll(http.MaxBytesReader(w, c.Body, maxBodyBytes)); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return registry.Code(http.StatusRequestEntityTooLarge).Errorf("the body is larger than %d bytes", maxBodyBytes)
		}
		return registry.Code(http.StatusBadRequest).Errorf("cannot read the body: %w", err)
	}
	_ = control.SetReadDeadline(time.Time{})
	if encoding := c.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return registry.Code(http.StatusUnsupportedMediaType).Errorf("send the body without compression")
	}
	return nil
}

// dispatch splits the path before it unescapes it, since subjects such as a%2Fb.proto hold slashes.
func (c *call) dispatch(routes []route) (any, error) {
	parts := strings.FieldsFunc(c.URL.EscapedPath(), func(r rune) bool { return r == '/' })
	for i, part := range parts {
		parts[i], _ = url.PathUnescape(part) // The server has refused a bad escape.
	}
	if len(parts) > 2 && parts[0] == "contexts" {
		c.context, parts = "."+strings.TrimPrefix(strings.Trim(parts[1], ":"), "."), parts[2:]
	}
	status := http.StatusNotFound
	for _, r := range routes {
		if c.match(r.path, parts) {
			if r.method == c.Method || r.method == http.MethodGet && c.Method == http.MethodHead {
				return r.serve(c)
			}
			status = http.StatusMethodNotAllowed
		}
	}
	return nil, registry.Code(status).Errorf("HTTP %d %s", status, http.StatusText(status))
}

func (c *call) match(path string, parts []string) bool {
	c.values = c.values[:0]
	for wanted := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if len(parts) == 0 || wanted != "*" && wanted != parts[0] {
			return false
		}
		if wanted == "*" {
			c.values = append(c.values, parts[0])
		}
		parts = parts[1:]
	}
	return len(parts) == 0
}

// answerTypes all name the same JSON. The first is the default.
var answerTypes = []string{
	"application/vnd.schemaregistry.v1+json", "application/vnd.schemaregistry+json", "application/json",
}

// answerType is the one that the Accept headers weigh highest, and of equals the first of answerTypes.
func answerType(accept []string) string {
	weights := map[string]float64{}
	for entry := range strings.SplitSeq(strings.Join(accept, ","), ",") {
		if name, parameters, err := mime.ParseMediaType(entry); err == nil {
			weights[name], _ = strconv.ParseFloat(cmp.Or(parameters["q"], "1"), 64)
		}
	}
	return slices.MaxFunc(answerTypes, func(a, b string) int { return cmp.Compare(weights[a], weights[b]) })
}

func write(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	text, isBare := answer.(bareText)
	if !isBare {
		var out strings.Builder
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(answer) // These are plain structs.
		text = bareText(strings.TrimSpace(out.String()))
	}
	_, _ = io.WriteString(w, string(text)) // The client has gone, and there is nobody to tell.
}

// writeError sends these two fields and no more, as old Java clients fail on any other.
func writeError(w http.ResponseWriter, err error) {
	code := registry.Code(http.StatusInternalServerError)
	if known, ok := errors.AsType[*registry.Error](err); ok {
		code = known.Code
	}
	if code == unauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="minikafka"`)
	}
	write(w, code.Status(), struct {
		Code    registry.Code `json:"error_code"`
		Message string        `json:"message"`
	}{code, err.Error()})
}

func decode[T any](c *call) (body T, _ error) {
	if len(c.body) == 0 {
		return body, registry.Code(http.StatusUnprocessableEntity).Errorf("the request needs a JSON body")
	}
	if err := json.Unmarshal(c.body, &body); err != nil {
		return body, registry.Code(http.StatusBadRequest).Errorf("the body is not the JSON that this route takes: %w", err)
	}
	return body, nil
}

// flag reads True as well, which is how Python spells it.
func (c *call) flag(name string) bool { return strings.EqualFold(c.query.Get(name), "true") }

func (c *call) visibility() registry.Visibility {
	switch {
	case c.flag("deletedOnly"):
		return registry.OnlyDeleted
	case c.flag("deleted"):
		return registry.WithDeleted
	}
	return registry.Live
}

// scope is the subject in the path or, without one, the context or the whole registry.
func (c *call) scope() string {
	if len(c.values) == 0 {
		return registry.JoinSubject(c.context, "")
	}
	return registry.JoinSubject(c.context, c.values[0])
}

// version reads the part of the path after the subject. It is 0 if there is none.
func (c *call) version() (int32, error) {
	if len(c.values) < 2 {
		return 0, nil
	}
	return registry.ParseVersion(c.values[1])
}

// page applies offset and limit to a list.
func page[T any](c *call, all []T) []T {
	offset, _ := strconv.Atoi(c.query.Get("offset"))
	all = all[min(max(offset, 0), len(all)):]
	if limit, err := strconv.Atoi(c.query.Get("limit")); err == nil && limit >= 0 {
		all = all[:min(limit, len(all))]
	}
	return all
}
