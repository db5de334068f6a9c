package httpapi

import (
	"context"
	"net/http"

	"github.com/minikafka/minikafka/api"
)

// GroupReports describes consumer groups, and changes nothing.
type GroupReports interface {
	Groups(ctx context.Context) (*api.GroupList, error)
	Group(ctx context.Context, id string) (*api.Group, error)
	ExplainGroup(ctx context.Context, id string) (*api.GroupExplanation, error)
}

// Groups changes consumer groups.
type Groups interface {
	Delete(ctx context.Context, id string) error
	Reset(ctx context.Context, id string, to api.GroupReset) (*api.Group, error)
	Evict(ctx context.Context, id, member string) (*api.Group, error)
	Rebalance(ctx context.Context, id string) (*api.Group, error)
}

type evictBody struct {
	Member string `json:"member,omitempty"`
}

func (a *API) groupRoutes() []Route {
	return []Route{
		{"GET /v1/groups", Reply(func(r *http.Request) (*api.GroupList, error) {
			return a.GroupReports.Groups(r.Context())
		})},
		{"GET /v1/groups/{group}", Reply(func(r *http.Request) (*api.Group, error) {
			return a.GroupReports.Group(r.Context(), r.PathValue("group"))
		})},
		{"GET /v1/groups/{group}/explain", Reply(func(r *http.Request) (*api.GroupExplanation, error) {
			return a.GroupReports.ExplainGroup(r.Context(), r.PathValue("group"))
		})},
		{"DELETE /v1/groups/{group}", Reply(func(r *http.Request) (none, error) {
			return none{}, a.Groups.Delete(r.Context(), r.PathValue("group"))
		})},
		{"POST /v1/groups/{group}/reset", Exchange(func(r *http.Request, to api.GroupReset) (*api.Group, error) {
			return a.Groups.Reset(r.Context(), r.PathValue("group"), to)
		})},
		{"POST /v1/groups/{group}/evict", Exchange(func(r *http.Request, body evictBody) (*api.Group, error) {
			return a.Groups.Evict(r.Context(), r.PathValue("group"), body.Member)
		})},
		{"POST /v1/groups/{group}/rebalance", Reply(func(r *http.Request) (*api.Group, error) {
			return a.Groups.Rebalance(r.Context(), r.PathValue("group"))
		})},
	}
}
