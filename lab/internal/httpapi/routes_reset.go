package httpapi

import (
	"context"
	"net/http"

	"github.com/minikafka/minikafka/api"
)

// Resetter returns the cluster to how it started.
type Resetter interface {
	Reset(ctx context.Context, o api.ResetOptions) error
}

type resetBody struct {
	api.ResetOptions
	Confirm bool `json:"confirm,omitempty"`
}

func (a *API) resetRoutes() []Route { return []Route{{"POST /v1/reset", Exchange(a.serveReset)}} }

func (a *API) serveReset(r *http.Request, in resetBody) (none, error) {
	if err := a.confirm("reset", in.Confirm, "deletes every record"); err != nil {
		return none{}, err
	}
	return none{}, a.Reset.Reset(r.Context(), in.ResetOptions)
}
