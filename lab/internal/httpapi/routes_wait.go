package httpapi

import (
	"context"
	"net/http"

	"github.com/minikafka/minikafka/api"
)

// Waiter holds a request until a condition holds.
type Waiter interface {
	Wait(ctx context.Context, c api.Condition) error
}

func (a *API) waitRoutes() []Route {
	return []Route{{"POST /v1/wait", Exchange(func(r *http.Request, c api.Condition) (none, error) {
		return none{}, a.Waiter.Wait(r.Context(), c)
	})}}
}
