package httpapi

import (
	"context"
	"net/http"
)

// Resetter returns the cluster to how it started.
type Resetter interface {
	Reset(ctx context.Context) error
	EmptyTopics(ctx context.Context) error
}

type resetBody struct {
	KeepTopics bool `json:"keepTopics,omitempty"`
	Confirm    bool `json:"confirm,omitempty"`
}

func (a *API) resetRoutes() []Route { return []Route{{"POST /v1/reset", Exchange(a.serveReset)}} }

func (a *API) serveReset(r *http.Request, in resetBody) (none, error) {
	if err := a.confirm("reset", in.Confirm, "deletes every record"); err != nil {
		return none{}, err
	}
	if in.KeepTopics {
		return none{}, a.Reset.EmptyTopics(r.Context())
	}
	return none{}, a.Reset.Reset(r.Context())
}
