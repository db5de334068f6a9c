package broker

import (
	"bytes"
	"reflect"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol/record"
)

// sampleTopicID stands in a sample for the id of the topic "t", which differs from run to run.
var sampleTopicID = [16]byte([]byte("<id of topic t.>"))

// sample makes a request with one element in each array, about the topic "t", the group "g" and the transaction "x".
func sample(a api, version int16) kmsg.Request {
	req := a.newRequest()
	fill(reflect.ValueOf(req).Elem(), "")
	req.SetVersion(version)
	return req
}

func fill(v reflect.Value, name string) {
	if value := reflect.ValueOf(sampleValue(name)); value.IsValid() && value.Kind() == v.Kind() {
		v.Set(value.Convert(v.Type()))
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		v.SetString("t")
	case kind == reflect.Pointer && name != "InstanceID":
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), name)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), name)
	case kind == reflect.Struct && name != "UnknownTags":
		if d, ok := reflect.TypeAssert[interface{ Default() }](v.Addr()); ok {
			d.Default()
		}
		for field, value := range v.Fields() {
			fill(value, field.Name)
		}
	}
}

// sampleValue gets a request past its first checks, by the name of the field.
func sampleValue(field string) any {
	switch {
	case field == "Records":
		var batch record.Builder
		batch.Add(0, []byte("k"), []byte("v"))
		return []byte(batch.Build())
	case strings.HasPrefix(field, "Group"), strings.HasPrefix(field, "CoordinatorKey"):
		return "g"
	case strings.HasPrefix(field, "TransactionalID"):
		return "x"
	case strings.HasSuffix(field, "TimeoutMillis"), strings.HasSuffix(field, "MaxBytes"):
		return int32(10_000)
	}
	return map[string]any{
		"TopicID": sampleTopicID, "MemberID": "", "Acks": int16(acksAll), "ReplicaID": int32(consumerReplica),
		"ResourceType": int8(kmsg.ConfigResourceTypeTopic), "Name": "retention.ms", "ConfigNames": []string(nil), "Value": "1",
		"Generation": int32(-1), "Count": int32(2), "NumPartitions": int32(-1), "ReplicationFactor": int16(-1),
		"Principal": "User:a", "Host": "*", "Operation": int8(kmsg.ACLOperationRead), "Iterations": int32(4096),
		"PermissionType": int8(kmsg.ACLPermissionTypeAllow), "Mechanism": int8(1), "ProtocolType": "consumer",
		"ResourcePatternType": int8(kmsg.ACLResourcePatternTypeLiteral),
	}[field]
}

// unsized encodes a request without its size.
func unsized(req kmsg.Request) []byte {
	return frameOf(req)[4:]
}

// withTopicID puts the id that "t" has in this cluster into a sample's frame.
func (f *fixture) withTopicID(frame []byte) []byte {
	if t := f.nodes[1].Broker().View().Topics["t"]; t != nil {
		return bytes.ReplaceAll(frame, sampleTopicID[:], t.ID[:])
	}
	return frame
}
