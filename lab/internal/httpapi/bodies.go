package httpapi

// This file has the queries, bodies and answers that package api has no type for. The comments on their fields go into
// openapi.json, and the names of the answers into the packages.

import "github.com/minikafka/minikafka/api"

// none is an answer that has nothing to say.
type none struct{}

type topicsBody struct {
	Topics []api.Topic `json:"topics"`
}

type produceBody struct {
	Records []api.Record `json:"records"`
	api.ProduceOptions
}

type writtenBody struct {
	Written []api.Written `json:"written"`
}

type subjectsBody struct {
	Subjects []api.Subject `json:"subjects"`
}

type schemaQuery struct {
	Version int32 `query:"version"` // This version. 0 is the latest.
}

type deletedVersions struct {
	Versions []int32 `json:"versions"`
}

type evictBody struct {
	Member string `json:"member,omitempty"` // Its id, instance id or client id; all members by default.
}

type advanceBody struct {
	Duration api.Duration `json:"duration"`
	Confirm  bool         `json:"confirm,omitempty"` // Needed unless the broker is ephemeral.
}

type eventsBody struct {
	Events []api.Event `json:"events"`
}

type nodeBody struct {
	Controller bool `json:"controller,omitempty"` // Hit the node's Raft voter too.
}

type advertiseBody struct {
	Listener string `json:"listener,omitempty"` // The first for clients by default.
	Address  string `json:"address"`            // HOST:PORT.
}

type troublesQuery struct {
	Since api.Duration `query:"since"` // Only the warnings and refusals of this last while, such as 5s.
}

type faultsBody struct {
	Faults []api.Fault `json:"faults"`
}

type resetBody struct {
	api.ResetOptions
	Confirm bool `json:"confirm,omitempty"` // Needed unless the broker is ephemeral.
}

type testBody struct {
	api.TestOptions
	// Confirm is needed unless the broker is ephemeral.
	Confirm bool `json:"confirm,omitempty"`
}
