package httpapi

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Reports describes the cluster, and changes nothing.
type Reports interface {
	Status(ctx context.Context) *api.Status
	DescribeTopic(ctx context.Context, name string) (*api.TopicDescription, error)
	Troubles(ctx context.Context, since time.Duration) *api.Troubles
	Disk(ctx context.Context) (*api.DiskReport, error)
	Config(ctx context.Context, topic string) (*api.ConfigReport, error)
	Explain(ctx context.Context, topic string, o api.ExplainOptions) (*api.Explanation, error)
}

func (a *API) reportRoutes() []Route {
	config := Reply(func(r *http.Request) (*api.ConfigReport, error) {
		return a.Reports.Config(r.Context(), r.PathValue("topic"))
	})
	return []Route{
		{"GET /v1/status", Reply(func(r *http.Request) (*api.Status, error) { return a.Reports.Status(r.Context()), nil })},
		{"GET /v1/disk", Reply(func(r *http.Request) (*api.DiskReport, error) { return a.Reports.Disk(r.Context()) })},
		{"GET /v1/topics/{topic}", Reply(func(r *http.Request) (*api.TopicDescription, error) {
			return a.Reports.DescribeTopic(r.Context(), r.PathValue("topic"))
		})},
		{"GET /v1/troubles", Reply(func(r *http.Request) (*api.Troubles, error) {
			var since time.Duration
			if err := (parameters{"since": intoDuration(&since)}).read(r.URL.Query()); err != nil {
				return nil, err
			}
			return a.Reports.Troubles(r.Context(), since), nil
		})},
		{"GET /v1/config", config},
		{"GET /v1/topics/{topic}/config", config},
		{"GET /v1/topics/{topic}/explain", Reply(a.serveExplain)},
	}
}

func (a *API) serveExplain(r *http.Request) (*api.Explanation, error) {
	query, o := r.URL.Query(), api.ExplainOptions{}
	for _, text := range query["partition"] {
		number, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return nil, refusal.Invalidf("partition must be a number, not %q", text)
		}
		o.Partitions = append(o.Partitions, int32(number))
	}
	var err error
	if o.With, err = config.ParsePairs(query["with"]); err != nil {
		return nil, refusal.Invalidf("with: %v", err)
	}
	return a.Reports.Explain(r.Context(), r.PathValue("topic"), o)
}
