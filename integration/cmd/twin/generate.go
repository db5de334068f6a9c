//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"reflect"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// generator fills a request by its fields' names. Its draws never depend on the side, so both get the same request.
type generator struct {
	*side
	random            *rand.Rand
	op                operation
	topic, group, txn string
	partition         int32
	config            [2]string
	producer          producer
	member            member
	written           []string // The sequence key of each batch.
}

const (
	strangerID  = 1 << 40         // A producer id that no broker gave out.
	team        = "team"          // The group that has several members.
	ownMemberID = "own-member-id" // KIP-848 members choose theirs.
)

func oneOf[T any](g *generator, values ...T) T { return values[g.random.IntN(len(values))] }

// mostly gives the usual value nine times in ten.
func mostly[T any](g *generator, usual T, odd ...T) T {
	other := oneOf(g, odd...)
	if g.random.IntN(10) == 0 && !g.op.plain {
		return other
	}
	return usual
}

var configs = [][2]string{
	{"cleanup.policy", "compact"}, {"cleanup.policy", "delete"}, {"cleanup.policy", " compact , delete"}, {"cleanup.policy", ""},
	{"cleanup.policy", "Compact"}, {"cleanup.policy", "delete,delete"}, {"retention.ms", "-1"}, {"retention.ms", "-2"},
	{"retention.ms", " 864000000 "}, {"retention.ms", "1e9"}, {"retention.bytes", "+1000000"}, {"max.message.bytes", "90"},
	{"min.insync.replicas", "2"}, {"min.insync.replicas", "0"}, {"message.timestamp.type", "LogAppendTime"},
	{"message.timestamp.before.max.ms", "2500"}, {"compression.type", "gzip"}, {"compression.type", "none"},
	{"compression.zstd.level", "30"}, {"min.cleanable.dirty.ratio", "0.10"}, {"min.cleanable.dirty.ratio", "1e-2"},
	{"min.compaction.lag.ms", "5000"}, {"max.compaction.lag.ms", "4000"}, {"unclean.leader.election.enable", "TRUE"},
	{"preallocate", "yes"}, {"leader.replication.throttled.replicas", "0:1,1:1"}, {"local.retention.ms", "9999999999"},
	{"message.format.version", "2.8"}, {"no.such.key", "1"},
}

func (g *generator) request(op operation, version int16) kmsg.Request {
	g.op = op
	if op.queue {
		req := g.queueRequest(op.key, version)
		req.SetVersion(version)
		return req
	}
	g.group = mostly(g, g.prefix+oneOf(g, "g", "g", "k"), "")
	if op.key == kmsg.ConsumerGroupDescribe {
		g.group = oneOf(g, g.group, g.prefix+team)
	}
	g.txn = oneOf(g, g.prefix+"x", g.prefix+"x", g.prefix+"y", "")
	known, ok := g.producers[g.txn]
	if !ok {
		known = producer{strangerID, 0}
	}
	g.producer = mostly(g, known, producer{known.id, known.epoch - 1}, producer{known.id, known.epoch + 1}, producer{strangerID, 0})
	current, ok := g.members[g.group]
	if !ok {
		current.epoch = -1
	}
	g.member = mostly(g, current, member{current.id, current.epoch - 1}, member{current.id, current.epoch + 1}, member{"stranger", 1}, member{"", -1})

	req := op.key.Request()
	g.fill(reflect.ValueOf(req).Elem(), "")
	req.SetVersion(version)
	g.adjust(req, current)
	return req
}

func (g *generator) fill(v reflect.Value, name string) {
	switch {
	case v.Kind() == reflect.Struct && name != "UnknownTags":
		if d, ok := v.Addr().Interface().(interface{ Default() }); ok {
			d.Default()
		}
		if v.FieldByName("Topic").IsValid() || v.FieldByName("TopicID").IsValid() || v.FieldByName("ResourceName").IsValid() {
			g.topic = g.anyTopic()
		}
		g.partition, g.config = mostly(g, oneOf[int32](g, 0, 0, 1), 2, -1), oneOf(g, configs...)
		for i := range v.NumField() {
			g.fill(v.Field(i), v.Type().Field(i).Name)
		}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		switch name {
		case "ReplicaAssignment", "Assignment", "ForgottenTopics", "Transactions":
			return
		}
		seen := map[string]bool{} // No client names a thing twice, or sends an empty list.
		for range mostly(g, 1, 2, 3) {
			element := reflect.New(v.Type().Elem()).Elem()
			g.fill(element, name)
			if key := nameOf(element); !seen[key] {
				seen[key] = true
				v.Set(reflect.Append(v, element))
			}
		}
	default:
		value := reflect.ValueOf(g.value(name))
		if !value.IsValid() || v.Kind() == reflect.Float64 { // A quota has a Value too.
			return
		}
		if v.Kind() == reflect.Pointer {
			v.Set(reflect.New(v.Type().Elem()))
			v = v.Elem()
		}
		v.Set(value.Convert(v.Type()))
	}
}

func nameOf(element reflect.Value) string {
	if element.Kind() != reflect.Struct {
		return fmt.Sprint(element.Interface())
	}
	for _, field := range []string{"Topic", "Partition", "Group", "ResourceName", "Name"} {
		if f := element.FieldByName(field); f.IsValid() {
			return fmt.Sprint(reflect.Indirect(f).Interface())
		}
	}
	return ""
}

func (g *generator) anyTopic() string {
	return mostly(g, g.prefix+oneOf(g, "a", "a", "a", "b"), g.prefix+"c", "no/good")
}

// value is nil for a field that keeps its default.
func (g *generator) value(name string) any {
	switch name {
	case "Topic", "ResourceName":
		return g.topic
	case "TopicNames", "SubscribedTopicNames":
		return g.anyTopic()
	case "TopicID":
		if id, ok := g.topicIDs[g.topic]; ok {
			return id
		}
		return [16]byte{7, g.topic[len(g.topic)-1]}
	case "Partition":
		return g.partition
	case "Partitions":
		return mostly(g, oneOf[int32](g, 0, 0, 1), 2, -1)
	case "NumPartitions", "Count":
		return mostly(g, 2, 3, 1, 0, -1, -2)
	case "ReplicationFactor":
		return mostly(g, 1, -1, 0, 2)
	case "Group", "Groups":
		return g.group
	case "TransactionalID", "TransactionalIDs":
		return g.txn
	case "ProducerID":
		return g.producer.id
	case "ProducerEpoch":
		return g.producer.epoch
	case "MemberID":
		return g.member.id
	case "Generation", "MemberEpoch":
		return g.member.epoch
	case "Offset", "FetchOffset":
		return mostly(g, oneOf(g, 0, 0, 1, 2, 3), -1, -2, 1000)
	case "Timestamp":
		return oneOf(g, -1, -1, -2, -3, -4, -5, 0, g.now-3000, g.now-1000, g.now+86_400_000)
	case "CurrentLeaderEpoch", "LeaderEpoch":
		epoch := mostly(g, oneOf(g, -1, 0), 1)
		if !g.restarted {
			return epoch
		}
		return -1
	case "IsolationLevel", "ElectionType":
		return oneOf(g, 0, 1)
	case "Commit", "RequireStable", "IncludeSynonyms", "IncludeAuthorizedOperations", "IncludeTopicAuthorizedOperations":
		return oneOf(g, true, false)
	case "ValidateOnly":
		return mostly(g, false, true)
	case "Acks":
		return mostly(g, -1, 1)
	case "MaxBytes", "PartitionMaxBytes":
		return mostly(g, 1<<20, 0, 1)
	case "ResourceType":
		return kmsg.ConfigResourceTypeTopic
	case "Name", "ConfigNames":
		return g.config[0]
	case "Value":
		return mostly[any](g, g.config[1], nil)
	case "VoterID", "ControllerID":
		return oneOf(g, 1, 7)
	case "VoterDirectoryID":
		return mostly(g, [16]byte{1}, [16]byte{})
	case "Op":
		return oneOf(g, 0, 0, 0, 1, 2, 3)
	case "TimeoutMillis":
		return 20_000
	case "SessionTimeoutMillis", "RebalanceTimeoutMillis", "TransactionTimeoutMillis":
		return mostly(g, 600_000, -1, 99_000_000)
	case "ResponsePartitionLimit":
		return mostly(g, 100, 1, 0)
	}
	return nil
}
