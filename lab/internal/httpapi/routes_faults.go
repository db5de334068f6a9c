package httpapi

import (
	"net/http"

	"github.com/minikafka/minikafka/api"
)

// Faults makes the requests of clients fail, wait or vanish.
type Faults interface {
	Add(f api.Fault) (api.Fault, error)
	List() []api.Fault
	Clear()
}

type faultsBody struct {
	Faults []api.Fault `json:"faults"`
}

func (a *API) faultRoutes() []Route {
	return []Route{
		{"GET /v1/faults", Reply(func(*http.Request) (faultsBody, error) { return faultsBody{a.Faults.List()}, nil })},
		{"POST /v1/faults", Exchange(func(_ *http.Request, f api.Fault) (api.Fault, error) { return a.Faults.Add(f) })},
		{"DELETE /v1/faults", Reply(func(*http.Request) (none, error) {
			a.Faults.Clear()
			return none{}, nil
		})},
	}
}
