package httpapi

import (
	_ "embed"
	"net/http"
	"slices"
)

//go:embed openapi.json
var openAPI []byte

// Route is a pattern of http.ServeMux, and its handler.
type Route struct {
	Pattern string
	Handler http.Handler
}

// API is the verbs and reports that the routes call. A route does no more than decode, call and encode.
type API struct {
	Topics    Topics
	Records   Records
	Reports   Reports
	Nodes     Nodes
	Time      Time
	Faults    Faults
	Chaos     Chaos
	Audit     Audit
	Reset     Resetter
	Waiter    Waiter
	Snapshots Snapshots
	Schemas   Schemas

	GroupReports GroupReports
	Groups       Groups
	Clients      Clients
}

// none is the body of an answer that has nothing to say.
type none struct{}

// Routes is the whole HTTP API.
func (a *API) Routes() []Route {
	return slices.Concat([]Route{
		{"GET " + HealthPath, Reply(func(*http.Request) (map[string]string, error) {
			return map[string]string{"status": "ready"}, nil
		})},
		{"GET /v1/openapi.json", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(openAPI)
		})},
	},
		a.topicRoutes(),
		a.recordRoutes(),
		a.reportRoutes(),
		a.groupRoutes(),
		a.clientRoutes(),
		a.timeRoutes(),
		a.nodeRoutes(),
		a.faultRoutes(),
		a.chaosRoutes(),
		a.resetRoutes(),
		a.waitRoutes(),
		a.snapshotRoutes(),
		a.schemaRoutes(),
	)
}

// confirm keeps a request that destroys data from reaching, by accident, a folder that someone meant to keep.
func (a *API) confirm(verb string, confirmed bool, consequence string) error {
	folder, kept := a.Nodes.Folder()
	if err := a.Nodes.CheckOneProcess(verb); err != nil || confirmed || !kept {
		return err
	}
	return Errorf(http.StatusPreconditionRequired,
		`%s %s in %s; confirm it with --yes, or "confirm": true in the request`, verb, consequence, folder)
}
