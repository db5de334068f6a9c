package httpapi

// This file has the handlers that take more than one step. Records, snapshots and the trace have files of their own.

import (
	_ "embed"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

//go:embed openapi.json
var openAPI []byte

func serveOpenAPI(r request) error {
	r.w.Header().Set("Content-Type", "application/json")
	_, _ = r.w.Write(openAPI) // The client has gone, and there is nobody to tell.
	return nil
}

func createTopic(r request, topic api.Topic) (api.Topic, error) {
	if err := r.Suite.CreateTopic(r.ctx, topic); err != nil {
		return api.Topic{}, err
	}
	return r.Client.Topic(topic.Name)
}

func alterTopic(r request, change api.TopicChange) (api.Topic, error) {
	if err := r.Client.AlterTopic(r.ctx, r.topic(), change); err != nil {
		return api.Topic{}, err
	}
	return r.Client.Topic(r.topic())
}

func advance(r request, in advanceBody) (eventsBody, error) {
	check := func() error { return r.Nodes.Time().CheckAdvance(time.Duration(in.Duration)) }
	if err := r.confirm("advance", in.Confirm, "deletes for good whatever then is past its retention", check); err != nil {
		return eventsBody{}, err
	}
	events, err := r.Nodes.Time().Advance(r.ctx, time.Duration(in.Duration))
	return eventsBody{events}, err
}

func reset(r request, in resetBody) (none, error) {
	check := func() error {
		_, err := r.Nodes.Spare(in.Except)
		return err
	}
	if err := r.confirm("reset", in.Confirm, "deletes every record", check); err != nil {
		return none{}, err
	}
	return none{}, r.Seed.Reset(r.ctx, in.ResetOptions)
}

func beginTest(r request, in testBody) (api.Test, error) {
	if in.Reset != api.ResetNothing {
		noCheck := func() error { return nil }
		if err := r.confirm("a test's reset", in.Confirm, "deletes every record", noCheck); err != nil {
			return api.Test{}, err
		}
	}
	return r.Suite.Begin(r.ctx, in.TestOptions)
}

func endTest(r request, end api.TestEnd) (*api.Verdict, error) {
	id, err := strconv.ParseInt(r.http.PathValue("test"), 10, 64)
	if err != nil {
		return nil, refusal.NotFoundf("%q is not the id of a test", r.http.PathValue("test"))
	}
	return r.Suite.End(r.ctx, id, end)
}

// confirm keeps a request that destroys data from reaching, by accident, a folder that someone meant to keep.
// Nobody is asked about a request that check refuses.
func (r request) confirm(verb string, confirmed bool, consequence string, check func() error) error {
	if err := r.Nodes.CheckOneProcess(verb); err != nil {
		return err
	}
	folder, kept := r.Nodes.Folder()
	if confirmed || !kept {
		return nil
	}
	if err := check(); err != nil {
		return err
	}
	return Errorf(http.StatusPreconditionRequired,
		`%s %s in %s; confirm it with --yes, or "confirm": true in the request`, verb, consequence, folder)
}

func applyToNode(r request, in nodeBody) (api.NodeStatus, error) {
	return r.onNode(func(id int32) error { return r.Nodes.Apply(r.ctx, id, r.http.PathValue("verb"), in.Controller) })
}

func advertise(r request, in advertiseBody) (api.NodeStatus, error) {
	return r.onNode(func(id int32) error { return r.Nodes.Advertise(r.ctx, id, in.Listener, in.Address) })
}

// onNode runs a verb on the node that the path names, and returns that node's new state.
func (r request) onNode(verb func(id int32) error) (api.NodeStatus, error) {
	id, err := strconv.ParseInt(r.http.PathValue("id"), 10, 32)
	if err != nil {
		return api.NodeStatus{}, r.Nodes.NoSuchNode(strconv.Quote(r.http.PathValue("id")))
	}
	if err := verb(int32(id)); err != nil {
		return api.NodeStatus{}, err
	}
	states := r.Nodes.States()
	return states[slices.IndexFunc(states, func(n api.NodeStatus) bool { return n.ID == int32(id) })], nil
}
