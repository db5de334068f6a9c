package httpapi

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/minikafka/minikafka/api"
)

// schemas are the components of the description, derived from the Go types as encoding/json writes them.
type schemas openapi3.Schemas

func (all schemas) of(t reflect.Type) *openapi3.SchemaRef {
	switch t {
	case reflect.TypeFor[time.Time]():
		return openapi3.NewDateTimeSchema().NewRef()
	case reflect.TypeFor[api.Duration]():
		return all.named(t, described(openapi3.NewStringSchema(), "Such as 500ms, 90m, 8d or 1w2d12h."))
	case reflect.TypeFor[api.Bytes]():
		encoded := openapi3.NewObjectSchema().WithProperty("base64", openapi3.NewBytesSchema()).
			WithRequired([]string{"base64"})
		either := openapi3.NewOneOfSchema(openapi3.NewStringSchema().WithNullable(), encoded).WithNullable()
		return all.named(t, described(either, "A key or a value: null, text, or base64 if it is not UTF-8."))
	}
	switch t.Kind() {
	case reflect.Pointer:
		return all.of(t.Elem())
	case reflect.Struct:
		object := openapi3.NewObjectSchema().WithoutAdditionalProperties()
		all.addFields(object, t)
		return all.named(t, object)
	case reflect.Slice:
		return (&openapi3.Schema{Type: &openapi3.Types{"array"}, Items: all.of(t.Elem())}).NewRef()
	case reflect.Map:
		object := openapi3.NewObjectSchema()
		object.AdditionalProperties.Schema = all.of(t.Elem())
		return object.NewRef()
	}
	return map[reflect.Kind]func() *openapi3.Schema{
		reflect.String: openapi3.NewStringSchema, reflect.Bool: openapi3.NewBoolSchema,
		reflect.Float64: openapi3.NewFloat64Schema,
		reflect.Int16:   openapi3.NewInt32Schema, reflect.Int32: openapi3.NewInt32Schema,
		reflect.Int: openapi3.NewInt64Schema, reflect.Int64: openapi3.NewInt64Schema,
	}[t.Kind()]().NewRef()
}

func described(s *openapi3.Schema, text string) *openapi3.Schema {
	s.Description = text
	return s
}

// nameOf leaves out any type arguments.
func nameOf(t reflect.Type) string { return strings.Split(t.Name(), "[")[0] }

func (all schemas) named(t reflect.Type, s *openapi3.Schema) *openapi3.SchemaRef {
	name := strings.ToUpper(nameOf(t)[:1]) + nameOf(t)[1:]
	all[name] = s.NewRef()
	return openapi3.NewSchemaRef("#/components/schemas/"+name, s)
}

// mayBeLeftOut are the fields that every answer has, but that a request need not give.
var mayBeLeftOut = []string{"Record.key", "Record.value", "Record.offset", "Header.value", "Fault.id", "Fault.hits"}

// fieldNotes say what a field's name and type do not.
var fieldNotes = map[string]string{
	"Topic.partitions":           "num.partitions by default.",
	"Topic.replicationFactor":    "default.replication.factor by default.",
	"TopicChange.partitions":     "The new number, which can only grow.",
	"Record.partition":           "By default the one that Java's producer picks for the key, and each in turn without one.",
	"Record.timestampMs":         "Unix milliseconds; now by default.",
	"Fault.api":                  "As Kafka names it, such as Produce.",
	"Fault.error":                "Such as NOT_LEADER_OR_FOLLOWER. It replaces the work on what matches.",
	"Fault.drop":                 "request or response: the connection closes before the work, or after it.",
	"Fault.count":                "How many requests it hits; all by default.",
	"Event.action":               "rolled, deleted, unlinked, compacted, or kept for a future timestamp.",
	"NodeStatus.broker":          "running, stopped, starting, paused, isolated, lagging or silent.",
	"Status.controller":          "-1 if there is none.",
	"PartitionStatus.leader":     "-1 if the partition is offline.",
	"PartitionStatus.lag":        "The offsets that each follower is behind, by node id.",
	"nodeBody.controller":        "Hit the node's Raft voter too.",
	"advanceBody.confirm":        "Needed unless the broker is ephemeral.",
	"resetBody.confirm":          "Needed unless the broker is ephemeral.",
	"Condition.caughtUp":         "The group has committed every record that it could read.",
	"Condition.members":          "The group is stable with exactly this many, and its partitions are assigned.",
	"Condition.records":          "The topic holds at least this many committed records.",
	"ResetOptions.except":        "Topics to leave as they are: names, or patterns with * and ?.",
	"ProduceOptions.partitioner": "murmur2 as in Java, which is the default, crc32 as in librdkafka, or fnv1a as in Sarama.",
	"Record.aborted":             "Its transaction was rolled back.",
	"Record.uncommitted":         "Its transaction is still open.",
	"recordsPage.next":           "The cursor of the next page. It is left out on the last.",
	"recordsPage.resume":         "The cursor from which to read whatever is written after this page.",
	"recordsPage.timedOut":       "Set if the timeout ran out, and says what was missing.",
	"Written.pastRetention":      "How many are stamped so long ago that the next check may delete them.",
	"ResetOptions.keepTopics":    "Only empty the topics, without rewinding offsets.",
	"advertiseBody.address":      "HOST:PORT.",
	"advertiseBody.listener":     "The first for clients by default.",
	"Group.lag":                  "Null if it is unknown; lagReason then says why.",
	"GroupPartition.lag":         "The records from the commit on. Null if it is unknown; lagReason then says why.",
	"GroupReset.to":              "earliest, latest, an offset, an RFC 3339 time, or a time ago such as -1h.",
	"evictBody.member":           "Its id, instance id or client id; all members by default.",
	"Request.error":              "The name of the first error, or empty.",
}

func (all schemas) addFields(object *openapi3.Schema, t reflect.Type) {
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous && name == "" {
			all.addFields(object, f.Type)
		}
		if name == "" || name == "-" {
			continue
		}
		object.Properties[name] = all.of(f.Type)
		if f.Type == reflect.TypeFor[*int64]() && options == "" {
			object.Properties[name].Value.Nullable = true
		}
		if note, ok := fieldNotes[nameOf(t)+"."+name]; ok {
			object.Properties[name].Value.Description = note
		}
		if options == "" && !slices.Contains(mayBeLeftOut, nameOf(t)+"."+name) {
			object.Required = append(object.Required, name)
		}
	}
}

func pathParameters() map[string]*openapi3.Schema {
	verb := openapi3.NewStringSchema()
	for _, name := range []string{"heal", "isolate", "kill", "lag", "pause", "resume", "start", "stop"} {
		verb.Enum = append(verb.Enum, name)
	}
	return map[string]*openapi3.Schema{
		"topic": openapi3.NewStringSchema(), "group": openapi3.NewStringSchema(), "id": openapi3.NewInt32Schema(), "verb": verb,
		"subject": openapi3.NewStringSchema(),
	}
}
