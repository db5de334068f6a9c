package httpapi

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

// followerTimeout is how long a follower of the trace may leave it unread.
const followerTimeout = 10 * time.Minute

// Clients tells who is connected, and what they ask.
type Clients interface {
	Clients(ctx context.Context) *api.ClientList
	Trace(ctx context.Context, f api.TraceFilter) (*api.Trace, error)
	FollowTrace(ctx context.Context, f api.TraceFilter) (iter.Seq[api.Request], error)
}

func (a *API) clientRoutes() []Route {
	return []Route{
		{"GET /v1/clients", Reply(func(r *http.Request) (*api.ClientList, error) {
			return a.Clients.Clients(r.Context()), nil
		})},
		{"GET /v1/trace", http.HandlerFunc(a.serveTrace)},
	}
}

func (a *API) serveTrace(w http.ResponseWriter, r *http.Request) {
	filter, follow, err := parseTraceQuery(r.URL.Query())
	if err == nil && follow {
		err = a.followTrace(w, r, filter)
	} else if err == nil {
		Reply(func(r *http.Request) (*api.Trace, error) { return a.Clients.Trace(r.Context(), filter) }).ServeHTTP(w, r)
	}
	if err != nil {
		WriteError(w, err)
	}
}

func parseTraceQuery(query url.Values) (f api.TraceFilter, follow bool, err error) {
	texts := map[string]*string{"clientId": &f.ClientID, "topic": &f.Topic, "group": &f.Group, "api": &f.API}
	switches := map[string]*bool{"errors": &f.Errors, "follow": &follow}
	for name := range query {
		switch value := query.Get(name); {
		case texts[name] != nil:
			*texts[name] = value
		case switches[name] == nil:
			return f, false, refusal.Invalidf(
				"there is no parameter %q; choose from errors, clientId, topic, group, api, follow", name)
		case value == "":
			*switches[name] = true
		default:
			if *switches[name], err = strconv.ParseBool(value); err != nil {
				return f, false, refusal.Invalidf("%s must be true or false, not %q", name, value)
			}
		}
	}
	return f, follow, nil
}

// followTrace sends a request on each line. Once the headers have arrived, every request is being recorded.
func (a *API) followTrace(w http.ResponseWriter, r *http.Request, filter api.TraceFilter) error {
	requests, err := a.Clients.FollowTrace(r.Context(), filter)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	control, lines := http.NewResponseController(w), json.NewEncoder(w)
	_ = control.Flush() // If the reader has gone, the request's context ends the loop.
	for request := range requests {
		_ = control.SetWriteDeadline(time.Now().Add(followerTimeout))
		if lines.Encode(request) != nil || control.Flush() != nil {
			break
		}
	}
	return nil
}
