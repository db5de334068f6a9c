package httpapi

import (
	"net/http"
	"strings"

	"github.com/minikafka/minikafka/api"
)

// Chaos shakes clients.
type Chaos interface {
	Start(o api.ChaosOptions) (*api.Chaos, error)
	Stop() *api.Chaos
	Report() *api.Chaos
}

// Audit says what they got wrong.
type Audit interface {
	Report(o api.AuditOptions) (*api.Audit, error)
	Clear() error
}

func (a *API) chaosRoutes() []Route {
	return []Route{
		{"POST /v1/chaos", Exchange(func(_ *http.Request, o api.ChaosOptions) (*api.Chaos, error) {
			return a.Chaos.Start(o)
		})},
		{"GET /v1/chaos", Reply(func(*http.Request) (*api.Chaos, error) { return a.Chaos.Report(), nil })},
		{"DELETE /v1/chaos", Reply(func(*http.Request) (*api.Chaos, error) { return a.Chaos.Stop(), nil })},
		{"GET /v1/audit", Reply(a.serveAudit)},
		{"DELETE /v1/audit", Reply(func(*http.Request) (none, error) { return none{}, a.Audit.Clear() })},
	}
}

func (a *API) serveAudit(r *http.Request) (*api.Audit, error) {
	var o api.AuditOptions
	waive := func(codes string) error {
		o.Waive = append(o.Waive, strings.Split(codes, ",")...)
		return nil
	}
	if err := (parameters{"final": intoFlag(&o.Final), "waive": waive}).read(r.URL.Query(), "final", "waive"); err != nil {
		return nil, err
	}
	return a.Audit.Report(o)
}
