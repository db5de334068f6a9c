package httpapi

// This file says what a row of the table in verbs.go holds, and turns the rows into routes.

import (
	"context"
	"net/http"
	"reflect"

	"github.com/minikafka/minikafka/lab/internal/client"
	"github.com/minikafka/minikafka/lab/internal/inspect"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/lab/internal/seed"
	"github.com/minikafka/minikafka/lab/internal/suite"
	"github.com/minikafka/minikafka/registry"
)

// Verb is one operation of the HTTP API.
type Verb struct {
	ID      string // Its operationId in openapi.json.
	Pattern string // Of http.ServeMux.
	Summary string
	Example string // A body, or a query that begins with "?".
	Handler Handler
	Methods Methods
	Returns string // The field of the answer that the methods return. By default they return all of it.
}

// Methods are the signatures that are generated for a verb, each with the packages that get it. A method that does
// more than pass its arguments on is not listed, but written by hand in its package.
//
// An argument names a part of the path, a query parameter or a field of the body:
//
//	member?        may be left out, except in Java
//	by:duration    is called by, and is sent as duration
//	caughtUp=true  is no argument, and is always sent
//	{final, waive} are keyword arguments in Python, and an object of options in Node
//
// Java leaves out what is in braces, so that a new option changes no signature there. Give it an overload instead.
type Methods map[string]Languages

// Languages is a set of the packages.
type Languages int

// The packages.
const (
	Python Languages = 1 << iota
	Node
	Java
	All = Python | Node | Java
)

// Handler serves a verb. Its types are nil if the verb has no such part.
type Handler struct {
	Query, Body, Answer reflect.Type
	serve               func(request) error // An error is sent as the answer.
}

// Lab is the parts of a cluster that the verbs call.
type Lab struct {
	Nodes     *nodes.Set
	Client    *client.Client
	Inspector *inspect.Inspector
	Seed      *seed.Seed
	Suite     *suite.Suite
	Schemas   registry.Verbs
	Authority *nodes.Authority
}

// Groups changes consumer groups.
func (l *Lab) Groups() client.Groups { return l.Client.Groups(l.Inspector) }

// Route is a pattern of http.ServeMux, and its handler.
type Route struct {
	Pattern string
	Handler http.Handler
}

// Routes is the whole HTTP API.
func (l *Lab) Routes() []Route {
	var routes []Route
	for _, verb := range Verbs() {
		serve := func(w http.ResponseWriter, r *http.Request) {
			if err := verb.Handler.serve(request{Lab: l, ctx: r.Context(), http: r, w: w}); err != nil {
				WriteError(w, err)
			}
		}
		routes = append(routes, Route{verb.Pattern, http.HandlerFunc(serve)})
	}
	return routes
}

// request is one call of a verb.
type request struct {
	*Lab
	ctx  context.Context
	http *http.Request
	w    http.ResponseWriter
}

func (r request) topic() string   { return r.http.PathValue("topic") }
func (r request) group() string   { return r.http.PathValue("group") }
func (r request) subject() string { return r.http.PathValue("subject") }

// noInput makes a handler of a function that returns what to send as JSON.
func noInput[Out any](handle func(request) (Out, error)) Handler {
	return Handler{Answer: reflect.TypeFor[Out](), serve: func(r request) error {
		out, err := handle(r)
		if err == nil {
			write(r.w, http.StatusOK, out)
		}
		return err
	}}
}

// withQuery is noInput for a function that also takes the query, as readQuery reads it.
func withQuery[In, Out any](handle func(request, In) (Out, error)) Handler {
	handler := withInput(readQuery[In], handle)
	handler.Query = reflect.TypeFor[In]()
	return handler
}

// withBody is noInput for a function that also takes the request's JSON body.
func withBody[In, Out any](handle func(request, In) (Out, error)) Handler {
	handler := withInput(readBody[In], handle)
	handler.Body = reflect.TypeFor[In]()
	return handler
}

func withInput[In, Out any](read func(request) (In, error), handle func(request, In) (Out, error)) Handler {
	return noInput(func(r request) (out Out, _ error) {
		in, err := read(r)
		if err != nil {
			return out, err
		}
		return handle(r, in)
	})
}
