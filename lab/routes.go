package lab

import (
	"context"
	_ "embed"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

//go:embed openapi.json
var openAPI []byte

// A page of records ends at whichever of these it reaches first.
const (
	maxPageRecords = 10_000
	maxPageBytes   = 8 << 20
)

// The bodies of requests and responses that are not a type of the Go API.
type (
	none struct{}

	advanceBody struct {
		Duration Duration `json:"duration"`
		Confirm  bool     `json:"confirm,omitempty"`
	}
	resetBody struct {
		KeepTopics bool `json:"keepTopics,omitempty"`
		Confirm    bool `json:"confirm,omitempty"`
	}
	nodeBody struct {
		Controller bool `json:"controller,omitempty"`
	}
	advertiseBody struct {
		Listener string `json:"listener,omitempty"`
		Address  string `json:"address"`
	}
	recordsBody struct {
		Records []Record `json:"records"`
	}
	writtenBody struct {
		Written []Written `json:"written"`
	}
	eventsBody struct {
		Events []Event `json:"events"`
	}
	topicsBody struct {
		Topics []Topic `json:"topics"`
	}
	faultsBody struct {
		Faults []Fault `json:"faults"`
	}
)

// verbRoutes give the lab's verbs to other languages. Each does no more than call the method of the same name.
func (c *Cluster) verbRoutes() []route {
	return []route{
		{"GET /v1/openapi.json", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(openAPI)
		})},
		{"GET /v1/status", httpapi.Reply(func(r *http.Request) (*Status, error) { return c.Status(r.Context()), nil })},

		{"GET /v1/topics", httpapi.Reply(func(*http.Request) (topicsBody, error) { return topicsBody{c.Topics()}, nil })},
		{"POST /v1/topics", httpapi.Exchange(func(r *http.Request, t Topic) (Topic, error) {
			return c.topicAfter(t.Name, c.CreateTopic(r.Context(), t))
		})},
		{"PATCH /v1/topics/{topic}", httpapi.Exchange(func(r *http.Request, change TopicChange) (Topic, error) {
			return c.topicAfter(r.PathValue("topic"), c.AlterTopic(r.Context(), r.PathValue("topic"), change))
		})},
		{"DELETE /v1/topics/{topic}", httpapi.Reply(func(r *http.Request) (none, error) {
			return none{}, c.DeleteTopic(r.Context(), r.PathValue("topic"))
		})},
		{"POST /v1/topics/{topic}/records", httpapi.Exchange(func(r *http.Request, in recordsBody) (writtenBody, error) {
			written, err := c.Produce(r.Context(), r.PathValue("topic"), in.Records...)
			return writtenBody{written}, err
		})},
		{"GET /v1/topics/{topic}/records", httpapi.Reply(c.serveRecords)},

		{"POST /v1/advance", httpapi.Exchange(c.serveAdvance)},
		{"POST /v1/topics/{topic}/roll", onTopic(c.Roll)},
		{"POST /v1/topics/{topic}/compact", onTopic(c.Compact)},

		{"POST /v1/nodes/{id}/{verb}", httpapi.Exchange(c.serveNodeVerb)},
		{"PUT /v1/nodes/{id}/advertised", httpapi.Exchange(func(r *http.Request, in advertiseBody) (NodeStatus, error) {
			return c.onNode(r, func(n Node) error { return n.Advertise(r.Context(), in.Listener, in.Address) })
		})},

		{"GET /v1/faults", httpapi.Reply(func(*http.Request) (faultsBody, error) { return faultsBody{c.Faults()}, nil })},
		{"POST /v1/faults", httpapi.Exchange(func(_ *http.Request, f Fault) (Fault, error) { return c.AddFault(f) })},
		{"DELETE /v1/faults", httpapi.Reply(func(*http.Request) (none, error) {
			c.ClearFaults()
			return none{}, nil
		})},

		{"POST /v1/reset", httpapi.Exchange(c.serveReset)},
	}
}

func (c *Cluster) topicAfter(name string, failure error) (Topic, error) {
	t, err := findTopic(c.image(), name)
	switch {
	case failure != nil:
		return Topic{}, failure
	case err != nil:
		return Topic{}, err
	}
	return describeTopic(t), nil
}

func onTopic(verb func(context.Context, string) ([]Event, error)) http.Handler {
	return httpapi.Reply(func(r *http.Request) (eventsBody, error) {
		events, err := verb(r.Context(), r.PathValue("topic"))
		return eventsBody{events}, err
	})
}

func (c *Cluster) serveRecords(r *http.Request) (page recordsBody, _ error) {
	s := Selection{Max: maxPageRecords}
	for name, values := range r.URL.Query() {
		n, err := strconv.ParseInt(values[0], 10, 64)
		switch {
		case name != "partition" && name != "offset" && name != "max":
			return page, invalidf("there is no parameter %q; choose from partition, offset, max", name)
		case err != nil || n < 0 || name == "partition" && n != int64(int32(n)):
			return page, invalidf("%s must be a number from 0 up, not %q", name, values[0])
		case name == "partition":
			s.Partition = new(int32(n))
		case name == "offset":
			s.Offset = n
		default:
			s.Max = int(min(max(n, 1), maxPageRecords))
		}
	}
	page.Records = []Record{}
	sizeBytes := 0
	for record, err := range c.Consume(r.Context(), r.PathValue("topic"), s) {
		if err != nil {
			return page, err
		}
		page.Records = append(page.Records, record)
		if sizeBytes += record.sizeBytes(); sizeBytes > maxPageBytes {
			break
		}
	}
	return page, nil
}

// confirm keeps a request that destroys data from reaching a folder that someone meant to keep by accident.
func (c *Cluster) confirm(verb string, confirmed bool, consequence string) error {
	if err := c.checkWhole(verb); err != nil || confirmed || c.folder.ephemeral {
		return err
	}
	return httpapi.Errorf(http.StatusPreconditionRequired,
		`%s %s in %s; confirm it with --yes, or "confirm": true in the request`, verb, consequence, c.folder)
}

func (c *Cluster) serveAdvance(r *http.Request, in advanceBody) (out eventsBody, err error) {
	if err := c.confirm("advance", in.Confirm, "deletes for good whatever then is past its retention"); err != nil {
		return out, err
	}
	out.Events, err = c.Advance(r.Context(), time.Duration(in.Duration))
	return out, err
}

func (c *Cluster) serveReset(r *http.Request, in resetBody) (none, error) {
	if err := c.confirm("reset", in.Confirm, "deletes every record"); err != nil {
		return none{}, err
	}
	if in.KeepTopics {
		return none{}, c.EmptyTopics(r.Context())
	}
	return none{}, c.Reset(r.Context())
}

func nodeVerbs() map[string]func(Node, context.Context) error {
	return map[string]func(Node, context.Context) error{
		"kill": Node.Kill, "stop": Node.Stop, "start": Node.Start, "pause": Node.Pause, "resume": Node.Resume,
		"isolate": Node.Isolate, "lag": Node.Lag, "heal": Node.Heal,
	}
}

func (c *Cluster) serveNodeVerb(r *http.Request, in nodeBody) (NodeStatus, error) {
	verbs := nodeVerbs()
	names := slices.Collect(maps.Keys(verbs))
	name, err := choose("node verb", r.PathValue("verb"), names, func(s string) string { return s })
	if err != nil {
		return NodeStatus{}, err
	}
	return c.onNode(r, func(n Node) error {
		n.controller = in.Controller
		return verbs[name](n, r.Context())
	})
}

// onNode runs a verb on the node that the path names, and returns that node's new state.
func (c *Cluster) onNode(r *http.Request, verb func(Node) error) (NodeStatus, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 32)
	if err != nil {
		return NodeStatus{}, c.noSuchNode(strconv.Quote(r.PathValue("id")))
	}
	if err := verb(c.Node(int32(id))); err != nil {
		return NodeStatus{}, err
	}
	nodes := c.nodeStatuses(c.image())
	return nodes[slices.IndexFunc(nodes, func(n NodeStatus) bool { return n.ID == int32(id) })], nil
}
