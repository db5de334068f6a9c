package httpapi

import (
	"reflect"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

// Verbs is the table of the HTTP API. Run "go generate ./..." after a change to it.
// A test calls the examples on one cluster in this order, so a verb must come after those that make what it needs.
func Verbs() []Verb {
	return []Verb{{
		ID: "health", Pattern: "GET " + HealthPath,
		Summary: "Answers 200 once the brokers serve, and 503 before",
		Handler: noInput(func(request) (map[string]string, error) { return map[string]string{"status": "ready"}, nil }),
	}, {
		ID: "openAPI", Pattern: "GET /v1/openapi.json",
		Summary: "This description",
		Handler: Handler{serve: serveOpenAPI},
	}, {
		ID: "createTopic", Pattern: "POST /v1/topics",
		Summary: "Create a topic, and wait until it takes writes",
		Example: `{"name": "orders", "partitions": 2, "replicationFactor": 2}`,
		Handler: withBody(createTopic),
		Methods: Methods{
			"createTopic(name, {partitions, replicationFactor, configs})": Python | Node,
			"createTopic(name)":                                         Java,
			"createTopic(name, partitions, configs)":                    Java,
			"createTopic(name, partitions)":                             Java,
			"createTopic(name, partitions, replicationFactor, configs)": Java,
		},
	}, {
		ID: "alterTopic", Pattern: "PATCH /v1/topics/{topic}",
		Summary: "Change a topic's settings, or add partitions",
		Example: `{"set": {"cleanup.policy": "compact,delete"}}`,
		Handler: withBody(alterTopic),
		Methods: Methods{
			"alterTopic(topic, {partitions, configs:set, unset})": Python | Node,
			"alterTopic(topic, set, unset)":                       Java,
			"growTopic(topic, partitions)":                        Java,
		},
	}, {
		ID: "listTopics", Pattern: "GET /v1/topics",
		Summary: "List the topics with their own settings",
		Handler: noInput(func(r request) (topicsBody, error) { return topicsBody{r.Client.Topics()}, nil }),
		Methods: Methods{"topics()": All}, Returns: "topics",
	}, {
		ID: "describeTopic", Pattern: "GET /v1/topics/{topic}",
		Summary: "A topic's own settings, and its partitions' states",
		Handler: noInput(func(r request) (*api.TopicDescription, error) {
			return r.Inspector.DescribeTopic(r.ctx, r.topic())
		}),
		Methods: Methods{"describeTopic(topic)": All},
	}, {
		ID: "expectEmpty", Pattern: "GET /v1/topics/{topic}/empty",
		Summary: "Fail if a topic holds a record. One that does not exist is empty, unless its name seems misspelt",
		Handler: noInput(func(r request) (none, error) { return none{}, r.Client.ExpectEmpty(r.ctx, r.topic()) }),
		Methods: Methods{"expectEmpty(topic)": All},
	}, {
		ID: "produce", Pattern: "POST /v1/topics/{topic}/records",
		Summary: "Write records with acks=all; a body of application/vnd.minikafka.records may have any length",
		Example: `{"records": [{"key": "a", "value": {"base64": "/w=="}}, {"key": "a", "headers": [{"key": "h"}]}]}`,
		Handler: orBulk(withBody(func(r request, in produceBody) (writtenBody, error) {
			written, err := r.Client.ProduceWith(r.ctx, r.topic(), in.ProduceOptions, in.Records...)
			return writtenBody{written}, err
		})),
	}, {
		ID: "consume", Pattern: "GET /v1/topics/{topic}/records",
		Summary: "Read a page of up to 10000 records or 8 MiB",
		Example: "?offset=0&max=5",
		Handler: Handler{
			Query: reflect.TypeFor[recordsQuery](), Answer: reflect.TypeFor[recordsPage[api.Record]](), serve: serveRecords,
		},
	}, {
		ID: "registerSchema", Pattern: "POST /v1/subjects/{subject}",
		Summary: "Add a schema to a subject of the registry",
		Example: `{"type": "AVRO", "text": "\"int\""}`,
		Handler: withBody(func(r request, source api.SchemaSource) (api.Schema, error) {
			return r.Schemas.Register(r.ctx, r.subject(), source)
		}),
	}, {
		ID: "checkSchema", Pattern: "POST /v1/subjects/{subject}/check",
		Summary: "Say what a schema would break",
		Example: `{"text": "\"string\""}`,
		Handler: withBody(func(r request, source api.SchemaSource) (api.SchemaVerdict, error) {
			return r.Schemas.Check(r.ctx, r.subject(), source)
		}),
	}, {
		ID: "listSubjects", Pattern: "GET /v1/subjects",
		Summary: "List the registry's subjects",
		Handler: noInput(func(r request) (subjectsBody, error) {
			subjects, err := r.Schemas.Subjects(r.ctx)
			return subjectsBody{subjects}, err
		}),
		Methods: Methods{"subjects()": All}, Returns: "subjects",
	}, {
		ID: "showSchema", Pattern: "GET /v1/subjects/{subject}",
		Summary: "A subject's latest schema, or an older one",
		Handler: withQuery(func(r request, q schemaQuery) (api.Schema, error) {
			return r.Schemas.Schema(r.ctx, r.subject(), q.Version)
		}),
		Methods: Methods{"schema(subject, version?)": All, "schema(subject)": Java},
	}, {
		ID: "deleteSchema", Pattern: "DELETE /v1/subjects/{subject}",
		Summary: "Delete a subject or one version of it, and give the versions that went",
		Handler: withQuery(func(r request, o api.SchemaDeletion) (deletedVersions, error) {
			versions, err := r.Schemas.Delete(r.ctx, r.subject(), o)
			return deletedVersions{versions}, err
		}),
		Methods: Methods{
			"deleteSchema(subject, version?, {permanent})": Python,
			"deleteSchema(subject, {version, permanent})":  Node,
			"deleteSchema(subject)":                        Java,
			"deleteSchema(subject, version)":               Java,
			"deleteSchema(subject, permanent)":             Java,
			"deleteSchema(subject, version, permanent)":    Java,
		},
		Returns: "versions",
	}, {
		ID: "wait", Pattern: "POST /v1/wait",
		Summary: "Wait for a group or a topic; at the timeout, an error with status 408 says why",
		Example: `{"topic": "orders", "records": 2, "timeout": "10s"}`,
		Handler: withBody(func(r request, until api.Condition) (*api.Waited, error) {
			return inspect.Waiter{Reports: r.Inspector, Records: r.Client}.Wait(r.ctx, until)
		}),
		Methods: Methods{
			"waitCaughtUp(group, caughtUp=true, {topic, partition, timeout})": All,
			"waitCaughtUp(group, caughtUp=true, timeout)":                     Java,
			"waitCaughtUp(group, caughtUp=true, topic, timeout)":              Java,
			"waitCaughtUp(group, caughtUp=true, topic, partition, timeout)":   Java,
			"waitIdle(idle=true, {timeout})":                                  All,
			"waitIdle(idle=true, timeout)":                                    Java,
			"waitMembers(group, members, {timeout})":                          All,
			"waitMembers(group, members, timeout)":                            Java,
			"waitRecords(topic, records, {timeout})":                          All,
			"waitRecords(topic, records, timeout)":                            Java,
		},
	}, {
		ID: "explain", Pattern: "GET /v1/topics/{topic}/explain",
		Summary: "Say why each segment is still there, or would be with other settings",
		Example: "?with=retention.ms%3D1",
		Handler: withQuery(func(r request, o api.ExplainOptions) (*api.Explanation, error) {
			return r.Inspector.Explain(r.ctx, r.topic(), o)
		}),
		Methods: Methods{"explain(topic, {with})": Python | Node, "explain(topic, with)": Java},
	}, {
		ID: "resetGroup", Pattern: "POST /v1/groups/{group}/reset",
		Summary: "Move the offsets of a group that has no members",
		Example: `{"to": "earliest", "topics": ["orders"]}`,
		Handler: withBody(func(r request, to api.GroupReset) (*api.Group, error) {
			return r.Groups().Reset(r.ctx, r.group(), to)
		}),
		Methods: Methods{"resetGroup(group, to, topics)": Java},
	}, {
		ID: "deleteGroup", Pattern: "DELETE /v1/groups/{group}",
		Summary: "Delete a group that has no members",
		Handler: noInput(func(r request) (none, error) { return none{}, r.Groups().Delete(r.ctx, r.group()) }),
		Methods: Methods{"deleteGroup(group)": All},
	}, {
		ID: "rebalanceGroup", Pattern: "POST /v1/groups/{group}/rebalance",
		Summary: "Force a rebalance",
		Handler: noInput(func(r request) (*api.Group, error) { return r.Groups().Rebalance(r.ctx, r.group()) }),
		Methods: Methods{"rebalance(group)": All},
	}, {
		ID: "listGroups", Pattern: "GET /v1/groups",
		Summary: "Describe every group",
		Handler: noInput(func(r request) (*api.GroupList, error) { return r.Inspector.Groups(r.ctx) }),
		Methods: Methods{"groups()": All}, Returns: "groups",
	}, {
		ID: "describeGroup", Pattern: "GET /v1/groups/{group}",
		Summary: "A group's members, positions and lag",
		Handler: noInput(func(r request) (*api.Group, error) { return r.Inspector.Group(r.ctx, r.group()) }),
		Methods: Methods{"describeGroup(group)": All},
	}, {
		ID: "evictMember", Pattern: "POST /v1/groups/{group}/evict",
		Summary: "Remove a member, or all, as if the session had just expired",
		Example: `{"member": "kgo"}`,
		Handler: withBody(func(r request, in evictBody) (*api.Group, error) {
			return r.Groups().Evict(r.ctx, r.group(), in.Member)
		}),
		Methods: Methods{"evict(group, member?)": All, "evict(group)": Java},
	}, {
		ID: "explainGroup", Pattern: "GET /v1/groups/{group}/explain",
		Summary: "Say why a group gets no records",
		Handler: noInput(func(r request) (*api.GroupExplanation, error) {
			return r.Inspector.ExplainGroup(r.ctx, r.group())
		}),
		Methods: Methods{"explainGroup(group)": All},
	}, {
		ID: "listClients", Pattern: "GET /v1/clients",
		Summary: "Who is connected, or lately was",
		Handler: noInput(func(r request) (*api.ClientList, error) { return r.Inspector.Clients(r.ctx), nil }),
		Methods: Methods{"clients()": All}, Returns: "clients",
	}, {
		ID: "clientSettings", Pattern: "POST /v1/client-settings",
		Summary: "What a client needs for this cluster: the addresses, a login, the CA, and short timers",
		Example: `{"role": "producer", "library": "librdkafka"}`,
		Handler: withBody(func(r request, o api.ClientOptions) (*api.ClientSettings, error) {
			return r.Nodes.ClientSettings(r.Authority, o)
		}),
	}, {
		ID: "trace", Pattern: "GET /v1/trace",
		Summary: "The latest refusals, and with --trace the other requests too",
		Example: "?errors=false",
		Handler: Handler{Query: reflect.TypeFor[traceQuery](), Answer: reflect.TypeFor[api.Trace](), serve: serveTrace},
		Methods: Methods{"trace({errors, clientId, topic, group, api})": All}, Returns: "requests",
	}, {
		ID: "topicConfig", Pattern: "GET /v1/topics/{topic}/config",
		Summary: "A topic's settings with their sources",
		Handler: noInput(func(r request) (*api.ConfigReport, error) { return r.Inspector.Config(r.ctx, r.topic()) }),
		Methods: Methods{"config(topic)": Java},
	}, {
		ID: "brokerConfig", Pattern: "GET /v1/config",
		Summary: "The brokers' settings with their sources",
		Handler: noInput(func(r request) (*api.ConfigReport, error) { return r.Inspector.Config(r.ctx, "") }),
		Methods: Methods{"config()": Java},
	}, {
		ID: "disk", Pattern: "GET /v1/disk",
		Summary: "The bytes stored by topic, partition and node, how they grow, and what would free some",
		Handler: withQuery(func(r request, o api.DiskOptions) (*api.DiskReport, error) {
			return r.Inspector.DiskWithPlan(r.ctx, o.Free)
		}),
		Methods: Methods{"disk({free})": All, "disk(free)": Java},
	}, {
		ID: "roll", Pattern: "POST /v1/topics/{topic}/roll",
		Summary: "Close the active segments",
		Handler: noInput(func(r request) (eventsBody, error) {
			events, err := r.Nodes.Time().Roll(r.ctx, r.topic())
			return eventsBody{events}, err
		}),
		Methods: Methods{"roll(topic)": All}, Returns: "events",
	}, {
		ID: "compact", Pattern: "POST /v1/topics/{topic}/compact",
		Summary: "Roll and compact now, whatever the ratio and lag",
		Handler: noInput(func(r request) (eventsBody, error) {
			events, err := r.Nodes.Time().Compact(r.ctx, r.topic())
			return eventsBody{events}, err
		}),
		Methods: Methods{"compact(topic)": All}, Returns: "events",
	}, {
		ID: "advance", Pattern: "POST /v1/advance",
		Summary: "Make everything older, and give what retention and compaction then did",
		Example: `{"duration": "8d", "confirm": true}`,
		Handler: withBody(advance),
		Methods: Methods{"advance(by:duration)": All}, Returns: "events",
	}, {
		ID: "advertise", Pattern: "PUT /v1/nodes/{id}/advertised",
		Summary: "Change the address that clients are given",
		Example: `{"address": "localhost:32768"}`,
		Handler: withBody(advertise),
	}, {
		ID: "nodeVerb", Pattern: "POST /v1/nodes/{id}/{verb}",
		Summary: "Break or mend a node, and wait for the cluster to react",
		Example: `{"controller": false}`,
		Handler: withBody(applyToNode),
	}, {
		ID: "troubles", Pattern: "GET /v1/troubles",
		Summary: "Warnings, refusals and stuck groups, for a failed test's report",
		Example: "?since=1m",
		Handler: withQuery(func(r request, q troublesQuery) (*api.Troubles, error) {
			return r.Inspector.Troubles(r.ctx, time.Duration(q.Since)), nil
		}),
	}, {
		ID: "status", Pattern: "GET /v1/status",
		Summary: "The nodes, and each partition's leader, ISR, lag and troubles",
		Handler: noInput(func(r request) (*api.Status, error) { return r.Inspector.Status(r.ctx), nil }),
		Methods: Methods{"status()": All},
	}, {
		ID: "addFault", Pattern: "POST /v1/faults",
		Summary: "Make clients' requests fail, wait or vanish",
		Example: `{"api": "Produce", "topic": "orders", "error": "NOT_LEADER_OR_FOLLOWER", "count": 2}`,
		Handler: withBody(func(r request, f api.Fault) (api.Fault, error) { return r.Nodes.Faults().Add(f) }),
		Methods: Methods{"addFault(api, {error, delay, drop, count, node, topic, partition, group, clientId})": Python},
	}, {
		ID: "listFaults", Pattern: "GET /v1/faults",
		Summary: "List the faults with their hits",
		Handler: noInput(func(r request) (faultsBody, error) { return faultsBody{r.Nodes.Faults().List()}, nil }),
		Methods: Methods{"faults()": All}, Returns: "faults",
	}, {
		ID: "clearFaults", Pattern: "DELETE /v1/faults",
		Summary: "Remove every fault",
		Handler: noInput(func(r request) (none, error) {
			r.Nodes.Faults().Clear()
			return none{}, nil
		}),
		Methods: Methods{"clearFaults()": All},
	}, {
		ID: "startChaos", Pattern: "POST /v1/chaos",
		Summary: "Shake clients with what a real cluster does to them, until chaos is stopped",
		Example: `{"seed": 7, "kinds": ["lost-reply"], "intensity": "high"}`,
		Handler: withBody(func(r request, o api.ChaosOptions) (*api.Chaos, error) { return r.Nodes.Chaos().Start(o) }),
		Methods: Methods{
			"startChaos(seed?, {kinds, intensity})": Python | Java,
			"startChaos({seed, kinds, intensity})":  Node,
			"startChaos()":                          Java,
			"startChaos(seed, intensity, kinds)":    Java,
		},
	}, {
		ID: "chaos", Pattern: "GET /v1/chaos",
		Summary: "The faults of the chaos that is on, or of the last",
		Handler: noInput(func(r request) (*api.Chaos, error) { return r.Nodes.Chaos().Report(), nil }),
		Methods: Methods{"chaos()": All},
	}, {
		ID: "stopChaos", Pattern: "DELETE /v1/chaos",
		Summary: "Stop chaos, and heal what it broke",
		Handler: noInput(func(r request) (*api.Chaos, error) { return r.Nodes.Chaos().Stop(), nil }),
		Methods: Methods{"stopChaos()": All},
	}, {
		ID: "audit", Pattern: "GET /v1/audit",
		Summary: "What the brokers saw the application get wrong; needs --audit",
		Example: "?final=true&waive=duplicate-write",
		Handler: withQuery(func(r request, o api.AuditOptions) (*api.Audit, error) { return r.Nodes.Audit().Report(o) }),
		Methods: Methods{"audit({final, waive})": Python | Node, "audit()": Java, "audit(ended:final, waive)": Java},
	}, {
		ID: "clearAudit", Pattern: "DELETE /v1/audit",
		Summary: "Drop the audit's findings",
		Handler: noInput(func(r request) (none, error) { return none{}, r.Nodes.Audit().Clear() }),
		Methods: Methods{"clearAudit()": All},
	}, {
		ID: "deleteTopic", Pattern: "DELETE /v1/topics/{topic}",
		Summary: "Delete a topic with its records",
		Handler: noInput(func(r request) (none, error) { return none{}, r.Client.DeleteTopic(r.ctx, r.topic()) }),
		Methods: Methods{"deleteTopic(topic)": All},
	}, {
		ID: "saveSnapshot", Pattern: "GET /v1/snapshot",
		Summary: "An archive of the whole cluster",
		Handler: Handler{Answer: reflect.TypeFor[Archive](), serve: saveSnapshot},
	}, {
		ID: "loadSnapshot", Pattern: "PUT /v1/snapshot",
		Summary: "Return the cluster to an archive",
		Handler: Handler{
			Query: reflect.TypeFor[loadQuery](), Body: reflect.TypeFor[Archive](), Answer: reflect.TypeFor[none](),
			serve: noInput(loadSnapshot).serve,
		},
	}, {
		ID: "beginTest", Pattern: "POST /v1/tests",
		Summary: "Begin a test: remove what the last one left, and start this one's chaos",
		Example: `{"name": "bills an order", "confirm": true}`,
		Handler: withBody(beginTest),
		Methods: Methods{"beginTest(name, {reset})": All, "beginTest(name, reset)": Java}, Returns: "id",
	}, {
		ID: "endTest", Pattern: "POST /v1/tests/{test}/end",
		Summary: "End a test, and give its verdict and its report",
		Example: `{"failed": true}`,
		Handler: withBody(endTest),
		Methods: Methods{"endTest(test, {failed, command})": Python | Node, "endTest(test, failed, command)": Java},
	}, {
		ID: "reset", Pattern: "POST /v1/reset",
		Summary: "Return the cluster to how it started, or with keepTopics only empty its topics",
		Example: `{"confirm": true}`,
		Handler: withBody(reset),
		Methods: Methods{
			"reset({keepTopics, mend, schemas, except})": Python | Node,
			"reset(except)":                        Java,
			"resetWithSchemas(schemas=true)":       Java,
			"emptyTopics(keepTopics=true, except)": Java,
		},
	}}
}
