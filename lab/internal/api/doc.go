// Package api holds the plain types that the lab's verbs take and its reports give. They are also the JSON of the HTTP
// API, so once released, a type or a field here is never removed or changed.
//
// Package lab has a generated copy of every exported type and constant, as go doc would not show the fields of an
// alias. After a change here, run
//
//	go test ./lab/internal/api -update
package api
