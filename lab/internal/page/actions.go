package page

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

// action is what a form asks for. Making one changes nothing.
type action struct {
	command string // What does the same in a terminal.
	// warn says what a person should know first, if anything. The action then runs only once it is confirmed.
	warn func(context.Context) (string, error)
	// check refuses what run would, so that nobody is asked to confirm that. An action that warns must have it.
	check func(context.Context) error
	run   func(context.Context) (outcome string, err error)
	next  string // Where the browser goes afterwards, if its page is gone.
}

func (s *site) planners() map[string]func(*fields) action {
	return map[string]func(*fields) action{
		"node": s.changeNode, "advance": s.advance, "roll": s.roll, "compact": s.compact,
		"produce": s.produce, "produce-line": s.produceLine,
		"create": s.createTopic, "alter": s.alterTopic, "delete": s.deleteTopic,
		"reset": s.resetGroup, "evict": s.evict, "rebalance": s.rebalance, "delete-group": s.deleteGroup,
		"add-fault": s.addFault, "clear": s.clearFaults,
		"start-chaos": s.startChaos, "stop-chaos": s.stopChaos, "clear-audit": s.clearAudit,
	}
}

func always(warning string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return warning, nil }
}

// reply has no Outcome if the action has not run.
type reply struct{ Command, Warning, Outcome, Next, Error string }

// serveAction has three steps. "preview" only describes the action. With no step it runs unless there is a warning,
// and "confirmed" runs it all the same.
func (s *site) serveAction(w http.ResponseWriter, r *http.Request) {
	const readTimeout = 10 * time.Second
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout)) // Only a test's recorder has no deadlines.
	r.Body = http.MaxBytesReader(w, r.Body, httpapi.MaxBodyBytes)
	unread := r.ParseForm()
	_ = control.SetReadDeadline(time.Time{})
	httpapi.Reply(func(r *http.Request) (reply, error) {
		plan := s.planners()[r.PathValue("action")]
		switch {
		case plan == nil:
			return reply{}, refusal.NotFoundf("there is no action %q", r.PathValue("action"))
		case unread != nil:
			return reply{}, refusal.Invalidf("the form cannot be read: %v", unread)
		}
		f := &fields{Values: r.Form}
		a := plan(f)
		out := reply{Command: a.command}
		if f.err == nil {
			f.err = a.carryOut(r.Context(), f.Get("step"), &out)
		}
		if f.err != nil {
			out.Warning, out.Outcome = "", ""
			out.Error = visible(f.err.Error())
		}
		out.Warning = visible(out.Warning)
		out.Outcome = visible(out.Outcome)
		return out, nil
	}).ServeHTTP(w, r)
}

func (a action) carryOut(ctx context.Context, step string, out *reply) (err error) {
	if a.warn != nil && step != "confirmed" {
		out.Warning, err = a.warn(ctx)
	}
	if err == nil && out.Warning != "" {
		err = a.check(ctx)
	}
	if err == nil && out.Warning == "" && step != "preview" {
		out.Outcome, err = a.run(ctx)
		out.Next = a.next
	}
	return err
}

func valuesOf(pairs []string) url.Values {
	values := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values
}

// actionURL is where a form posts. Names and values follow in turn. They travel in the address, which keeps any byte.
func actionURL(name string, pairs ...string) string {
	return "/actions/" + name + "?" + valuesOf(pairs).Encode()
}

// button is an action that needs no typing.
type button struct {
	ID           string // It keeps the focus on a button whose action changes.
	Label        string
	URL, Command string
}

// Button takes what actionURL does.
func (f frame) Button(id, label, name string, pairs ...string) button {
	return button{id, label, actionURL(name, pairs...), f.site.planners()[name](&fields{Values: valuesOf(pairs)}).command}
}
