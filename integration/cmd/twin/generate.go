//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"reflect"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

type operation struct {
	key        kmsg.Key
	weight     int
	changes    bool // It can change what later requests see.
	controller bool // That change goes through the controller.
	plain      bool // No odd values: it sets the scene.
}

func (o operation) name() string { return o.key.Name() }

var operations = []operation{
	{key: kmsg.CreateTopics, weight: 3, changes: true, controller: true},
	{key: kmsg.DeleteTopics, weight: 1, changes: true, controller: true},
	{key: kmsg.CreatePartitions, weight: 1, changes: true, controller: true},
	{key: kmsg.AlterConfigs, weight: 1, changes: true, controller: true},
	{key: kmsg.IncrementalAlterConfigs, weight: 3, changes: true, controller: true},
	{key: kmsg.Produce, weight: 16, changes: true},
	{key: kmsg.DeleteRecords, weight: 2, changes: true},
	{key: kmsg.InitProducerID, weight: 3, changes: true},
	{key: kmsg.AddPartitionsToTxn, weight: 4, changes: true},
	{key: kmsg.AddOffsetsToTxn, weight: 2, changes: true},
	{key: kmsg.TxnOffsetCommit, weight: 3, changes: true},
	{key: kmsg.EndTxn, weight: 4, changes: true},
	{key: kmsg.JoinGroup, weight: 3, changes: true},
	{key: kmsg.SyncGroup, weight: 3, changes: true},
	{key: kmsg.LeaveGroup, weight: 1, changes: true},
	{key: kmsg.ConsumerGroupHeartbeat, weight: 4, changes: true},
	{key: kmsg.OffsetCommit, weight: 5, changes: true},
	{key: kmsg.OffsetDelete, weight: 1, changes: true},
	{key: kmsg.DeleteGroups, weight: 1, changes: true},
	{key: kmsg.Heartbeat, weight: 1},
	{key: kmsg.Fetch, weight: 8},
	{key: kmsg.ListOffsets, weight: 6},
	{key: kmsg.OffsetForLeaderEpoch, weight: 1},
	{key: kmsg.Metadata, weight: 2},
	{key: kmsg.DescribeTopicPartitions, weight: 1},
	{key: kmsg.DescribeConfigs, weight: 3},
	{key: kmsg.DescribeProducers, weight: 2},
	{key: kmsg.DescribeTransactions, weight: 2},
	{key: kmsg.OffsetFetch, weight: 4},
	{key: kmsg.DescribeGroups, weight: 2},
	{key: kmsg.ConsumerGroupDescribe, weight: 2},
	{key: kmsg.ElectLeaders, weight: 1},
}

func pick(random *rand.Rand, step int) operation {
	if step < 4 {
		key := []kmsg.Key{kmsg.CreateTopics, kmsg.InitProducerID}[min(step, 1)]
		return operation{key: key, changes: true, controller: step == 0, plain: true}
	}
	total := 0
	for _, op := range operations {
		total += op.weight
	}
	n := random.IntN(total)
	for _, op := range operations {
		if n -= op.weight; n < 0 {
			return op
		}
	}
	panic("unreachable")
}

func chooseVersion(random *rand.Rand, key kmsg.Key, a, b *side) int16 {
	low := max(a.versions[key.Int16()].MinVersion, b.versions[key.Int16()].MinVersion)
	high := min(a.versions[key.Int16()].MaxVersion, b.versions[key.Int16()].MaxVersion, key.Request().MaxVersion())
	switch key {
	case kmsg.Produce:
		low = 3
	case kmsg.AddPartitionsToTxn:
		high = 3 // Later versions are for brokers.
	}
	if random.IntN(2) == 0 {
		return high
	}
	return low + int16(random.IntN(int(high-low)+1))
}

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
	ownMemberID = "own-member-id" // KIP-848 members choose theirs.
)

func oneOf[T any](g *generator, values ...T) T { return values[g.random.IntN(len(values))] }

// mostly gives the usual value nine times in ten.
func mostly[T any](g *generator, usual T, odd ...T) T {
	if other := oneOf(g, odd...); g.random.IntN(10) == 0 && !g.op.plain {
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
	g.group = mostly(g, g.prefix+oneOf(g, "g", "g", "k"), "")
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
		if !value.IsValid() {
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
		return mostly(g, oneOf(g, -1, 0), 1)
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

// adjust does what a field's name alone cannot tell.
func (g *generator) adjust(req kmsg.Request, current member) {
	switch req := req.(type) {
	case *kmsg.CreateTopicsRequest:
		if g.op.plain {
			req.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: g.prefix + "a", NumPartitions: 2, ReplicationFactor: 1}}
		}
	case *kmsg.DeleteTopicsRequest:
		for i := range req.Topics {
			if oneOf(g, true, false) {
				req.Topics[i].Topic = nil
			} else {
				req.Topics[i].TopicID = [16]byte{}
			}
		}
	case *kmsg.MetadataRequest:
		for i := range req.Topics {
			req.Topics[i].TopicID = [16]byte{}
		}
	case *kmsg.InitProducerIDRequest:
		if g.txn == "" {
			req.TransactionalID = nil
		}
		if oneOf(g, true, true, false) || g.op.plain {
			req.ProducerID, req.ProducerEpoch = -1, -1
		}
	case *kmsg.ProduceRequest:
		g.addBatches(req)
	case *kmsg.JoinGroupRequest:
		if current.id == ownMemberID { // That member speaks the other protocol.
			g.group = g.prefix + "classic"
			req.Group, current = g.group, g.members[g.group]
		}
		subscription := kmsg.ConsumerMemberMetadata{Topics: []string{g.anyTopic()}}
		req.MemberID, req.RebalanceTimeoutMillis, req.ProtocolType = current.id, 600_000, mostly(g, "consumer", "connect", "")
		req.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: mostly(g, "range", "sticky"), Metadata: subscription.AppendTo(nil)}}
	case *kmsg.SyncGroupRequest:
		for i := range req.GroupAssignment {
			req.GroupAssignment[i].MemberAssignment = new(kmsg.ConsumerMemberAssignment).AppendTo(nil)
		}
	case *kmsg.ConsumerGroupHeartbeatRequest:
		req.MemberID, req.Topics = ownMemberID, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
		if leave := mostly(g, false, true); leave {
			req.MemberEpoch = -1
		} else if current.id != req.MemberID {
			req.MemberEpoch = 0
		}
		if current.id != "" && current.id != req.MemberID { // A second member would make a later join wait.
			req.Group = g.prefix + "other"
			g.group = req.Group
		}
	}
}

func (g *generator) addBatches(req *kmsg.ProduceRequest) {
	withProducer := oneOf(g, true, true, false)
	if withProducer && g.txn != "" {
		req.TransactionID = &g.txn
	}
	for _, topic := range req.Topics {
		for i := range topic.Partitions {
			records := make([]kit.Record, oneOf(g, 1, 1, 2, 3))
			for j := range records {
				records[j] = kit.Record{Key: mostly(g, []byte("k"), nil), Value: []byte("v"), Time: g.now - 1000*oneOf[int64](g, 1, 2, 3)}
			}
			batch := kit.NewBatch(records...)
			key := fmt.Sprint(g.producer, topic.TopicID, topic.Partitions[i].Partition)
			if skew := mostly[int32](g, 0, -1, 1); withProducer {
				batch.ProducerID, batch.ProducerEpoch, batch.FirstSequence = g.producer.id, g.producer.epoch, g.sequences[key]+skew
			}
			if req.TransactionID != nil {
				batch.Attributes |= 0x10
			}
			topic.Partitions[i].Records = kit.Encode(batch)
			g.written = append(g.written, key)
		}
	}
}

// learn keeps from an answer what a client would.
func (g *generator) learn(req kmsg.Request, resp kmsg.Response) {
	switch resp := resp.(type) {
	case *kmsg.CreateTopicsResponse:
		g.barrier()
		for _, t := range resp.Topics {
			listed := must[*kmsg.MetadataResponse](g.side, &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: &t.Topic}}})
			if listed.Topics[0].ErrorCode == 0 {
				g.topicIDs[t.Topic] = listed.Topics[0].TopicID
			}
		}
	case *kmsg.InitProducerIDResponse:
		if resp.ErrorCode == 0 {
			g.producers[g.txn] = producer{resp.ProducerID, resp.ProducerEpoch}
		}
	case *kmsg.EndTxnResponse:
		if resp.ErrorCode == 0 && resp.Version >= 5 {
			g.producers[g.txn] = producer{resp.ProducerID, resp.ProducerEpoch}
		}
	case *kmsg.ProduceResponse:
		if len(g.written) == 1 && len(resp.Topics) == 1 && len(resp.Topics[0].Partitions) == 1 && resp.Topics[0].Partitions[0].ErrorCode == 0 {
			for _, t := range req.(*kmsg.ProduceRequest).Topics {
				for _, p := range t.Partitions {
					if b := kit.Batches(p.Records)[0]; b.ProducerID >= 0 {
						g.sequences[g.written[0]] = b.FirstSequence + b.NumRecords
					}
				}
			}
		}
	case *kmsg.JoinGroupResponse:
		if resp.ErrorCode == 0 || resp.ErrorCode == 79 { // MEMBER_ID_REQUIRED
			g.members[g.group] = member{resp.MemberID, resp.Generation}
		} else if resp.ErrorCode == 25 { // UNKNOWN_MEMBER_ID
			delete(g.members, g.group)
		}
	case *kmsg.ConsumerGroupHeartbeatResponse:
		if resp.ErrorCode == 0 && resp.MemberEpoch > 0 {
			g.members[g.group] = member{ownMemberID, resp.MemberEpoch}
		} else if resp.ErrorCode == 0 {
			delete(g.members, g.group)
		}
	}
}
