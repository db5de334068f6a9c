package httpapi

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/minikafka/minikafka/api"
)

var updateOpenAPI = flag.Bool("update", false, "write openapi.json anew")

// operation describes a route, and gives a call of it.
type operation struct {
	pattern, id, summary string
	in, out              any
	query                []*openapi3.Parameter
	sampleQuery, sample  string
}

func query(name string, s *openapi3.Schema, text string) *openapi3.Parameter {
	return openapi3.NewQueryParameter(name).WithSchema(s).WithDescription(text)
}

func listOf(s *openapi3.Schema) *openapi3.Schema { return openapi3.NewArraySchema().WithItems(s) }

// operations stand in an order in which their samples can be called.
var operations = []operation{
	{pattern: "GET /healthz", id: "health", summary: "Answers 200 once the brokers serve, and 503 before",
		out: map[string]string{}},
	{pattern: "GET /v1/openapi.json", id: "openAPI", summary: "This description"},
	{pattern: "POST /v1/topics", id: "createTopic", summary: "Create a topic, and wait until it takes writes",
		in: api.Topic{}, out: api.Topic{}, sample: `{"name": "orders", "partitions": 2, "replicationFactor": 2}`},
	{pattern: "PATCH /v1/topics/{topic}", id: "alterTopic", summary: "Change a topic's settings, or add partitions",
		in: api.TopicChange{}, out: api.Topic{}, sample: `{"set": {"cleanup.policy": "compact,delete"}}`},
	{pattern: "GET /v1/topics", id: "listTopics", summary: "List the topics with their own settings", out: topicsBody{}},
	{pattern: "POST /v1/topics/{topic}/records", id: "produce", summary: "Write records with acks=all",
		in: produceBody{}, out: writtenBody{},
		sample: `{"records": [{"key": "a", "value": {"base64": "/w=="}}, {"key": "a", "headers": [{"key": "h"}]}]}`},
	{pattern: "GET /v1/topics/{topic}/records", id: "consume", summary: "Read a page of up to 10000 records or 8 MiB",
		out: recordsPage[api.Record]{}, sampleQuery: "?offset=0&max=5", query: []*openapi3.Parameter{
			query("partition", openapi3.NewInt32Schema().WithMin(0), "Only this partition."),
			query("offset", openapi3.NewInt64Schema().WithMin(0), "Where to begin in each partition."),
			query("max", openapi3.NewInt64Schema().WithMin(1), "How many records at most."),
			query("cursor", openapi3.NewStringSchema(), "The next or the resume of an earlier page. Repeat the other parameters."),
			query("key", openapi3.NewStringSchema(), "Only records with this key."),
			query("header", listOf(openapi3.NewStringSchema()), "Only records with each of these KEY=VALUE headers."),
			query("contains", openapi3.NewStringSchema(), "Only records whose value holds this text."),
			query("decode", openapi3.NewBoolSchema(), "Turn keys and values that name a schema into JSON, before the filters."),
			query("committed", openapi3.NewBoolSchema(), "Leave out aborted records, and stop at an open transaction."),
			query("last", openapi3.NewInt64Schema().WithMin(0), "Begin with the newest this many that match."),
			query("since", openapi3.NewStringSchema(), "Only records no older than this, such as 5m."),
			query("fromEnd", openapi3.NewBoolSchema(), "Begin with the next record that is written."),
			query("byTime", openapi3.NewBoolSchema(), "Merge the partitions into one order, by time."),
			query("timeout", openapi3.NewStringSchema(), "Wait this long, such as 10s, for min records."),
			query("min", openapi3.NewInt64Schema().WithMin(1), "How many records to wait for; max by default, or else 1."),
			query("encoding", openapi3.NewStringSchema().WithEnum("text", "base64"),
				`With base64, every key and value that is not null is {"base64": "…"}.`),
		}},
	{pattern: "POST /v1/subjects/{subject}", id: "registerSchema", summary: "Add a schema to a subject of the registry",
		in: api.SchemaSource{}, out: api.Schema{}, sample: `{"type": "AVRO", "text": "\"int\""}`},
	{pattern: "POST /v1/subjects/{subject}/check", id: "checkSchema", summary: "Say what a schema would break",
		in: api.SchemaSource{}, out: api.SchemaVerdict{}, sample: `{"text": "\"string\""}`},
	{pattern: "GET /v1/subjects", id: "listSubjects", summary: "List the registry's subjects", out: subjectsBody{}},
	{pattern: "GET /v1/subjects/{subject}", id: "showSchema", summary: "A subject's latest schema, or an older one",
		out: api.Schema{}, query: []*openapi3.Parameter{
			query("version", openapi3.NewInt32Schema().WithMin(0), "This version. 0 is the latest."),
		}},
	{pattern: "DELETE /v1/subjects/{subject}", id: "deleteSchema", summary: "Delete a subject, or one version of it",
		out: deletedVersions{}, query: []*openapi3.Parameter{
			query("version", openapi3.NewInt32Schema().WithMin(0), "Only this version. 0 is all."),
			query("permanent", openapi3.NewBoolSchema(), "Remove the schemas' ids too."),
		}},
	{pattern: "POST /v1/wait", id: "wait", summary: "Wait for a group or a topic; at the timeout, 408 says why",
		in: api.Condition{}, out: none{}, sample: `{"topic": "orders", "records": 2, "timeout": "10s"}`},
	{pattern: "GET /v1/topics/{topic}", id: "describeTopic", summary: "A topic's own settings, and its partitions' states",
		out: api.TopicDescription{}},
	{pattern: "GET /v1/topics/{topic}/explain", id: "explain", summary: "Say why each segment is still there",
		out: api.Explanation{}, sampleQuery: "?with=retention.ms%3D1", query: []*openapi3.Parameter{
			query("partition", listOf(openapi3.NewInt32Schema()), "Only these partitions."),
			query("with", listOf(openapi3.NewStringSchema()), "KEY=VALUE settings to suppose. Nothing is changed."),
		}},
	{pattern: "POST /v1/groups/{group}/reset", id: "resetGroup", summary: "Move the offsets of a group that has no members",
		in: api.GroupReset{}, out: api.Group{}, sample: `{"to": "earliest", "topics": ["orders"]}`},
	{pattern: "DELETE /v1/groups/{group}", id: "deleteGroup", summary: "Delete a group that has no members", out: none{}},
	{pattern: "POST /v1/groups/{group}/rebalance", id: "rebalanceGroup", summary: "Force a rebalance", out: api.Group{}},
	{pattern: "GET /v1/groups", id: "listGroups", summary: "Describe every group", out: api.GroupList{}},
	{pattern: "GET /v1/groups/{group}", id: "describeGroup", summary: "A group's members, positions and lag",
		out: api.Group{}},
	{pattern: "POST /v1/groups/{group}/evict", id: "evictMember",
		summary: "Remove a member, or all, as if the session had just expired",
		in:      evictBody{}, out: api.Group{}, sample: `{"member": "kgo"}`},
	{pattern: "GET /v1/groups/{group}/explain", id: "explainGroup", summary: "Say why a group gets no records",
		out: api.GroupExplanation{}},
	{pattern: "GET /v1/clients", id: "listClients", summary: "Who is connected, or lately was", out: api.ClientList{}},
	{pattern: "GET /v1/trace", id: "trace", summary: "The latest requests of clients, with their outcomes",
		out: api.Trace{}, sampleQuery: "?errors=false", query: []*openapi3.Parameter{
			query("errors", openapi3.NewBoolSchema(), "Only refusals and injected faults."),
			query("clientId", openapi3.NewStringSchema(), "Only this client."),
			query("topic", openapi3.NewStringSchema(), "Only requests that name this topic."),
			query("group", openapi3.NewStringSchema(), "Only requests that name this group."),
			query("api", openapi3.NewStringSchema(), "Only this API, such as Produce."),
			query("follow", openapi3.NewBoolSchema(),
				"Record every request, and answer without end, in application/x-ndjson, with one Request on each line."),
		}},
	{pattern: "GET /v1/topics/{topic}/config", id: "topicConfig", summary: "A topic's settings with their sources",
		out: api.ConfigReport{}},
	{pattern: "GET /v1/config", id: "brokerConfig", summary: "The brokers' settings with their sources",
		out: api.ConfigReport{}},
	{pattern: "GET /v1/disk", id: "disk", summary: "The bytes stored by topic, partition and node", out: api.DiskReport{}},
	{pattern: "POST /v1/topics/{topic}/roll", id: "roll", summary: "Close the active segments", out: eventsBody{}},
	{pattern: "POST /v1/topics/{topic}/compact", id: "compact",
		summary: "Roll and compact now, whatever the ratio and lag",
		out:     eventsBody{}},
	{pattern: "POST /v1/advance", id: "advance", summary: "Make everything older, and run retention and compaction",
		in: advanceBody{}, out: eventsBody{}, sample: `{"duration": "8d", "confirm": true}`},
	{pattern: "PUT /v1/nodes/{id}/advertised", id: "advertise", summary: "Change the address that clients are given",
		in: advertiseBody{}, out: api.NodeStatus{}, sample: `{"address": "localhost:32768"}`},
	{pattern: "POST /v1/nodes/{id}/{verb}", id: "nodeVerb",
		summary: "Break or mend a node, and wait for the cluster to react",
		in:      nodeBody{}, out: api.NodeStatus{}, sample: `{"controller": false}`},
	{pattern: "GET /v1/troubles", id: "troubles", summary: "Warnings, refusals and stuck groups, for a failed test's report",
		out: api.Troubles{}, sampleQuery: "?since=1m", query: []*openapi3.Parameter{
			query("since", openapi3.NewStringSchema(), "Only the warnings and refusals of this last while, such as 5s."),
		}},
	{pattern: "GET /v1/status", id: "status", summary: "The nodes, and each partition's leader, ISR, lag and troubles",
		out: api.Status{}},
	{pattern: "POST /v1/faults", id: "addFault", summary: "Make clients' requests fail, wait or vanish",
		in: api.Fault{}, out: api.Fault{},
		sample: `{"api": "Produce", "topic": "orders", "error": "NOT_LEADER_OR_FOLLOWER", "count": 2}`},
	{pattern: "GET /v1/faults", id: "listFaults", summary: "List the faults with their hits", out: faultsBody{}},
	{pattern: "DELETE /v1/faults", id: "clearFaults", summary: "Remove every fault", out: none{}},
	{pattern: "POST /v1/chaos", id: "startChaos", summary: "Shake clients with what a real cluster does to them",
		in: api.ChaosOptions{}, out: api.Chaos{}, sample: `{"seed": 7, "kinds": ["lost-reply"], "intensity": "high"}`},
	{pattern: "GET /v1/chaos", id: "chaos", summary: "The faults of the chaos that is on, or of the last", out: api.Chaos{}},
	{pattern: "DELETE /v1/chaos", id: "stopChaos", summary: "Stop chaos, and heal what it broke", out: api.Chaos{}},
	{pattern: "GET /v1/audit", id: "audit", summary: "What the brokers saw the application get wrong; needs --audit",
		out: api.Audit{}, sampleQuery: "?final=true&waive=duplicate-write", query: []*openapi3.Parameter{
			query("final", openapi3.NewBoolSchema(), "The application has ended, so what it has left open counts."),
			query("waive", openapi3.NewStringSchema(), "Codes that do not count, with commas between them."),
		}},
	{pattern: "DELETE /v1/audit", id: "clearAudit", summary: "Drop the audit's findings", out: none{}},
	{pattern: "DELETE /v1/topics/{topic}", id: "deleteTopic", summary: "Delete a topic with its records", out: none{}},
	{pattern: "GET /v1/snapshot", id: "saveSnapshot", summary: "An archive of the whole cluster", out: archive{}},
	{pattern: "PUT /v1/snapshot", id: "loadSnapshot", summary: "Return the cluster to an archive",
		in: archive{}, out: none{}, query: []*openapi3.Parameter{
			query("confirm", openapi3.NewBoolSchema(), "Needed unless the broker is ephemeral."),
		}},
	{pattern: "POST /v1/reset", id: "reset", summary: "Return the cluster to how it started",
		in: resetBody{}, out: none{}, sample: `{"confirm": true}`},
}

// archive stands for a body that is a snapshot, and not JSON.
type archive struct{}

func archiveContent() openapi3.Content {
	return openapi3.NewContentWithSchema(openapi3.NewStringSchema().WithFormat("binary"), []string{archiveType})
}

type failure struct {
	Error string `json:"error"`
}

const failureText = "Why it failed: 400 for a bad argument, 401 or 403 for a caller that is not admitted, 404 for an " +
	"unknown name, 408 if a wait runs out, 409 if the cluster's state forbids it, 413 for a body over 16 MiB, 428 if it must be confirmed, " +
	"and 503 during the start."

func (o *operation) describe(all schemas) *openapi3.Operation {
	out := openapi3.NewObjectSchema().NewRef()
	_, givesArchive := o.out.(archive)
	if o.out != nil && !givesArchive {
		out = all.of(reflect.TypeOf(o.out))
	}
	op := &openapi3.Operation{OperationID: o.id, Summary: o.summary, Responses: openapi3.NewResponses(
		openapi3.WithName("200", openapi3.NewResponse().WithDescription("Done.").WithJSONSchemaRef(out)))}
	if givesArchive {
		op.Responses.Status(200).Value.Content = archiveContent()
	}
	op.Responses.Set("default", &openapi3.ResponseRef{Ref: "#/components/responses/Failure"})
	for segment := range strings.SplitSeq(o.pattern, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			op.AddParameter(openapi3.NewPathParameter(name).WithSchema(pathParameters()[name]))
		}
	}
	for _, p := range o.query {
		op.AddParameter(p)
	}
	if _, takesArchive := o.in.(archive); takesArchive {
		op.RequestBody = &openapi3.RequestBodyRef{Value: openapi3.NewRequestBody().WithRequired(true).WithContent(archiveContent())}
	} else if o.in != nil {
		in := all.of(reflect.TypeOf(o.in))
		body := openapi3.NewRequestBody().WithRequired(len(in.Value.Required) > 0).WithJSONSchemaRef(in)
		body.GetMediaType("application/json").Example = json.RawMessage(o.sample)
		op.RequestBody = &openapi3.RequestBodyRef{Value: body}
	}
	return op
}

func describeAPI() *openapi3.T {
	all := schemas{}
	refusal := openapi3.NewResponse().WithDescription(failureText).WithJSONSchemaRef(all.of(reflect.TypeFor[failure]()))
	doc := &openapi3.T{
		OpenAPI: "3.0.3",
		Info: &openapi3.Info{Title: "minikafka", Version: "1",
			Description: "Skip time, break and reset a cluster. Each verb returns once clients can see its effect."},
		Servers:  openapi3.Servers{{URL: "/"}},
		Security: openapi3.SecurityRequirements{{}, {"token": {}}},
		Components: &openapi3.Components{
			Schemas: openapi3.Schemas(all), Responses: openapi3.ResponseBodies{"Failure": {Value: refusal}},
			SecuritySchemes: openapi3.SecuritySchemes{"token": {Value: &openapi3.SecurityScheme{
				Type: "http", Scheme: "bearer", Description: "MINIKAFKA_HTTP_TOKEN, if the broker has one.",
			}}},
		},
	}
	for _, o := range operations {
		method, path, _ := strings.Cut(o.pattern, " ")
		doc.AddOperation(path, method, o.describe(all))
	}
	return doc
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOpenAPIFollowsTheRoutesAndTheTypes(t *testing.T) {
	var served, described []string
	for _, r := range new(API).Routes() {
		if strings.Contains(r.Pattern, " /v1/") || strings.HasSuffix(r.Pattern, " /healthz") {
			served = append(served, r.Pattern)
		}
	}
	for _, o := range operations {
		described = append(described, o.pattern)
	}
	slices.Sort(served)
	if slices.Sort(described); !slices.Equal(served, described) {
		t.Fatalf("the routes are\n%q\nbut the operations are\n%q", served, described)
	}
	want, err := json.MarshalIndent(describeAPI(), "", " ")
	noError(t, err)
	if want = append(want, '\n'); *updateOpenAPI {
		noError(t, os.WriteFile("openapi.json", want, 0o644))
	} else if !bytes.Equal(bytes.ReplaceAll(openAPI, []byte("\r"), nil), want) {
		t.Error("openapi.json is out of date; run go test ./lab/internal/httpapi -update")
	}
}
