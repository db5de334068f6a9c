// Package page shows the cluster in a browser.
//
//   - A page is a function of the request, rendered on the server. The script only swaps in newer renderings and
//     sends forms to the HTTP API.
//   - Whatever clients wrote passes through html/template, and the policy lets no other script or style run.
//   - Nothing is parsed, gathered or rendered while nobody looks.
package page

import (
	"bytes"
	"context"
	"embed"
	"html/template"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/feed"
	"github.com/minikafka/minikafka/lab/internal/httpapi"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

//go:embed templates assets
var files embed.FS

// Reports are what the pages show.
type Reports interface {
	Status(ctx context.Context) *api.Status
	Disk(ctx context.Context) (*api.DiskReport, error)
	Config(ctx context.Context, topic string) (*api.ConfigReport, error)
	Explain(ctx context.Context, topic string, o api.ExplainOptions) (*api.Explanation, error)
	Replicas(ctx context.Context, q inspect.ReplicaQuery) []inspect.Replica
	Groups(ctx context.Context) (*api.GroupList, error)
	Group(ctx context.Context, id string) (*api.Group, error)
	ExplainGroup(ctx context.Context, id string) (*api.GroupExplanation, error)
	Events(ctx context.Context) []feed.Event
}

// Nodes is what the pages need to know of this process, for their commands and buttons.
type Nodes interface {
	Addrs() []string
	Metadata() *metadata.Image
	CheckOneProcess(verb string) error
}

// site is the pages of one cluster.
type site struct {
	reports   Reports
	nodes     Nodes
	url       string
	templates func() *template.Template
	streams   atomic.Int32
}

// Routes are the pages of a cluster whose HTTP listener is at a URL. They are no part of the HTTP API.
func Routes(reports Reports, nodes Nodes, url string) []httpapi.Route {
	s := &site{reports: reports, nodes: nodes, url: url, templates: sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(functions()).ParseFS(files, "templates/*.html"))
	})}
	return []httpapi.Route{
		{Pattern: "GET /{$}", Handler: s.serve(s.clusterPage)},
		{Pattern: "GET /topics/{topic}", Handler: s.serve(s.topicPage)},
		{Pattern: "GET /topics/{topic}/{partition}", Handler: s.serve(s.partitionPage)},
		{Pattern: "GET /groups", Handler: s.serve(s.groupsPage)},
		{Pattern: "GET /groups/{group...}", Handler: s.serve(s.groupPage)},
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
		render := func() (rendering, error) { return s.render(gather(r)) }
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
	Title  string
	Main   template.HTML
	status int
}

func (s *site) render(content Content, failure error) (rendering, error) {
	status := http.StatusOK
	if failure != nil {
		status = httpapi.StatusOf(failure)
		content = problem{http.StatusText(status), failure.Error()}
	}
	var main bytes.Buffer
	name, title := content.Heading()
	err := s.templates().ExecuteTemplate(&main, name+".html", content)
	return rendering{title, template.HTML(main.String()), status}, err // The template has escaped it.
}

type problem struct{ Title, Message string }

func (p problem) Heading() (template, title string) { return "problem", p.Title }
