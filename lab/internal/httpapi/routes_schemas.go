package httpapi

import (
	"context"
	"net/http"

	"github.com/minikafka/minikafka/api"
)

// Schemas is the schema registry. Clients' serializers use its own port, and not these routes.
type Schemas interface {
	Subjects(ctx context.Context) ([]api.Subject, error)
	Schema(ctx context.Context, subject string, version int32) (api.Schema, error)
	Register(ctx context.Context, subject string, source api.SchemaSource) (api.Schema, error)
	Check(ctx context.Context, subject string, source api.SchemaSource) (api.SchemaVerdict, error)
	Delete(ctx context.Context, subject string, o api.SchemaDeletion) ([]int32, error)
}

type subjectsBody struct {
	Subjects []api.Subject `json:"subjects"`
}

type deletedVersions struct {
	Versions []int32 `json:"versions"`
}

func (a *API) schemaRoutes() []Route {
	return []Route{
		{"GET /v1/subjects", Reply(func(r *http.Request) (subjectsBody, error) {
			subjects, err := a.Schemas.Subjects(r.Context())
			return subjectsBody{subjects}, err
		})},
		{"GET /v1/subjects/{subject}", Reply(func(r *http.Request) (api.Schema, error) {
			var version int32
			if err := (parameters{"version": intoNumber(&version)}).read(r.URL.Query()); err != nil {
				return api.Schema{}, err
			}
			return a.Schemas.Schema(r.Context(), r.PathValue("subject"), version)
		})},
		{"POST /v1/subjects/{subject}", Exchange(func(r *http.Request, source api.SchemaSource) (api.Schema, error) {
			return a.Schemas.Register(r.Context(), r.PathValue("subject"), source)
		})},
		{"POST /v1/subjects/{subject}/check", Exchange(func(r *http.Request, in api.SchemaSource) (api.SchemaVerdict, error) {
			return a.Schemas.Check(r.Context(), r.PathValue("subject"), in)
		})},
		{"DELETE /v1/subjects/{subject}", Reply(func(r *http.Request) (deleted deletedVersions, _ error) {
			var o api.SchemaDeletion
			err := parameters{"version": intoNumber(&o.Version), "permanent": intoFlag(&o.Permanent)}.read(r.URL.Query())
			if err == nil {
				deleted.Versions, err = a.Schemas.Delete(r.Context(), r.PathValue("subject"), o)
			}
			return deleted, err
		})},
	}
}
