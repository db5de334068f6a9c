// Package page shows the cluster in a browser.
//
//   - A page is a function of the request, rendered on the server. The script only swaps in newer renderings, posts
//     forms, and says when what it shows is stale.
//   - Pages and actions call the very reports and verbs that the HTTP API does, so they agree with the subcommands.
//   - Whatever clients wrote passes through html/template, and the policy lets no other script or style run.
//   - Nothing is parsed, gathered or rendered while nobody looks.
package page

import (
	"bytes"
	"context"
	"embed"
	"html/template"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minikafka/minikafka/lab/internal/client"
	"github.com/minikafka/minikafka/lab/internal/httpapi"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// gatherTimeout ends a wait for a frozen broker, of which a read of records has none of its own.
	gatherTimeout = 8 * time.Second
)

//go:embed templates assets
var files embed.FS

// Sources are what the pages draw on.
type Sources struct {
	*httpapi.Lab
	Registry client.Schemas // Nil while it is off.
	URL      string         // Of the HTTP listener.
	Logger   *slog.Logger
}

// site is the pages of one cluster.
type site struct {
	Sources
	templates func() *template.Template
	streams   atomic.Int32
}

// Routes are the pages of a cluster. They are no part of the HTTP API.
func Routes(sources Sources) []httpapi.Route {
	s := &site{Sources: sources, templates: sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(functions()).ParseFS(files, "templates/*.html"))
	})}
	return []httpapi.Route{
		{Pattern: "GET /{$}", Handler: s.serve(s.clusterPage)},
		{Pattern: "GET /topics/{topic}", Handler: s.serve(s.topicPage)},
		{Pattern: "GET /topics/{topic}/records", Handler: http.HandlerFunc(s.serveSearch)},
		{Pattern: "GET /topics/{topic}/records.jsonl", Handler: http.HandlerFunc(s.serveDownload)},
		{Pattern: "GET /topics/{topic}/{partition}", Handler: s.serve(s.partitionPage)},
		{Pattern: "GET /topics/{topic}/{partition}/{offset}", Handler: s.serve(s.recordPage)},
		{Pattern: "GET /groups", Handler: s.serve(s.groupsPage)},
		{Pattern: "GET /groups/{group...}", Handler: s.serve(s.groupPage)},
		{Pattern: "GET /clients", Handler: s.serve(s.clientsPage)},
		{Pattern: "GET /trace", Handler: s.serve(s.tracePage)},
		{Pattern: "GET /faults", Handler: s.serve(s.faultsPage)},
		{Pattern: "GET /schemas", Handler: s.serve(s.schemasPage)},
		{Pattern: "GET /schemas/{subject...}", Handler: s.serve(s.subjectPage)},
		{Pattern: "POST /actions/{action}", Handler: http.HandlerFunc(s.serveAction)},
		{Pattern: "GET /assets/{file}", Handler: http.FileServerFS(files)},
	}
}

// Content is the data of one page.
type Content interface {
	// Heading names the page's template, and gives its title.
	Heading() (template, title string)
}

// serve makes a handler of a function that gathers a page. Asked for an event stream, it sends each new rendering.
func (s *site) serve(gather func(*http.Request) (Content, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "same-origin")
		render := func() (rendering, error) {
			ctx, cancel := context.WithTimeout(inspect.Together(r.Context()), gatherTimeout)
			defer cancel()
			return s.render(gather(r.WithContext(ctx)))
		}
		if r.Header.Get("Accept") == eventStream {
			s.stream(w, r, render)
			return
		}
		var whole bytes.Buffer
		main, err := render()
		if err == nil {
			err = s.templates().ExecuteTemplate(&whole, "layout.html", main)
		}
		if err != nil {
			httpapi.WriteError(w, err)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(main.status)
		_, _ = whole.WriteTo(w) // The browser has gone, and there is nobody to tell.
	})
}

// rendering is the part of a page that changes.
type rendering struct {
	Title      string
	Main       template.HTML
	status     int
	Unfinished bool // A search is under way, so the next rendering is wanted at once.
}

func (s *site) render(content Content, failure error) (rendering, error) {
	r := rendering{status: http.StatusOK}
	if failure != nil {
		r.status = httpapi.StatusOf(failure)
		content = problem{http.StatusText(r.status), failure.Error()}
	}
	if p, ok := content.(interface{ failure() error }); ok && p.failure() != nil { // It says so in its own way.
		r.status = httpapi.StatusOf(p.failure())
	}
	if search, ok := content.(*searchPage); ok {
		r.Unfinished = search.Searching()
	}
	var main bytes.Buffer
	name, title := content.Heading()
	err := s.templates().ExecuteTemplate(&main, name+".html", content)
	r.Title = visible(title)
	r.Main = template.HTML(visible(main.String())) // The template has escaped it.
	return r, err
}

type problem struct{ Title, Message string }

func (p problem) Heading() (template, title string) { return "problem", p.Title }
