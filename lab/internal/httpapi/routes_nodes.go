package httpapi

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/minikafka/minikafka/api"
)

// Nodes is the nodes of this process.
type Nodes interface {
	Addrs() []string
	Admits() bool
	Folder() (path string, kept bool)
	States() []api.NodeStatus
	CheckOneProcess(verb string) error
	NoSuchNode(name string) error
	Apply(ctx context.Context, id int32, verb string, withController bool) error
	Advertise(ctx context.Context, id int32, listener, addr string) error
}

type nodeBody struct {
	Controller bool `json:"controller,omitempty"`
}

type advertiseBody struct {
	Listener string `json:"listener,omitempty"`
	Address  string `json:"address"`
}

func (a *API) nodeRoutes() []Route {
	return []Route{
		{"POST /v1/nodes/{id}/{verb}", Exchange(func(r *http.Request, in nodeBody) (api.NodeStatus, error) {
			return a.onNode(r, func(id int32) error {
				return a.Nodes.Apply(r.Context(), id, r.PathValue("verb"), in.Controller)
			})
		})},
		{"PUT /v1/nodes/{id}/advertised", Exchange(func(r *http.Request, in advertiseBody) (api.NodeStatus, error) {
			return a.onNode(r, func(id int32) error { return a.Nodes.Advertise(r.Context(), id, in.Listener, in.Address) })
		})},
	}
}

// onNode runs a verb on the node that the path names, and returns that node's new state.
func (a *API) onNode(r *http.Request, verb func(id int32) error) (api.NodeStatus, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 32)
	if err != nil {
		return api.NodeStatus{}, a.Nodes.NoSuchNode(strconv.Quote(r.PathValue("id")))
	}
	if err := verb(int32(id)); err != nil {
		return api.NodeStatus{}, err
	}
	states := a.Nodes.States()
	return states[slices.IndexFunc(states, func(n api.NodeStatus) bool { return n.ID == int32(id) })], nil
}
