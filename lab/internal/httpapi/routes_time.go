package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/minikafka/minikafka/api"
)

// Time ages the cluster, and runs its background work.
type Time interface {
	Advance(ctx context.Context, d time.Duration) ([]api.Event, error)
	Roll(ctx context.Context, topic string) ([]api.Event, error)
	Compact(ctx context.Context, topic string) ([]api.Event, error)
}

type advanceBody struct {
	Duration api.Duration `json:"duration"`
	Confirm  bool         `json:"confirm,omitempty"`
}

type eventsBody struct {
	Events []api.Event `json:"events"`
}

func (a *API) timeRoutes() []Route {
	return []Route{
		{"POST /v1/advance", Exchange(a.serveAdvance)},
		{"POST /v1/topics/{topic}/roll", a.onTopic(Time.Roll)},
		{"POST /v1/topics/{topic}/compact", a.onTopic(Time.Compact)},
	}
}

func (a *API) serveAdvance(r *http.Request, in advanceBody) (out eventsBody, err error) {
	if err := a.confirm("advance", in.Confirm, "deletes for good whatever then is past its retention"); err != nil {
		return out, err
	}
	out.Events, err = a.Time.Advance(r.Context(), time.Duration(in.Duration))
	return out, err
}

func (a *API) onTopic(verb func(Time, context.Context, string) ([]api.Event, error)) http.Handler {
	return Reply(func(r *http.Request) (eventsBody, error) {
		events, err := verb(a.Time, r.Context(), r.PathValue("topic"))
		return eventsBody{events}, err
	})
}
