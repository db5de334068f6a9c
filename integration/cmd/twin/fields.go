//go:build unix

package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// fields is a message as paths and values, with each broker's own ids replaced by names that both share.
type fields map[string]string

func (f fields) value(path string) string {
	if v, ok := f[path]; ok {
		return v
	}
	return absent
}

func (f fields) String() string {
	var parts []string
	for _, path := range slices.Sorted(maps.Keys(f)) {
		parts = append(parts, path[1:]+"="+f[path])
	}
	return strings.Join(parts, " ")
}

// ignored fields hold an address, a time of day, a text for people, or a size on disk.
var ignored = strings.Fields(`Version UnknownTags ThrottleMillis Host Port ClientHost ClusterID ErrorMessage Documentation
	StartTimestamp LastTimestamp Dir TotalBytes UsableBytes TimeoutMillis`)

// identity fields name an element of a list, since Kafka promises no order.
var identity = strings.Fields(`Topic TopicID Partition Group Key ResourceName Name TransactionalID ProducerID MemberID
	Type Feature ResourcePatternType Principal Operation PermissionType`)

func (s *side) flatten(message any) fields {
	out := fields{}
	s.walk(reflect.ValueOf(message), "", "", out)
	return out
}

func (s *side) walk(v reflect.Value, path, name string, out fields) {
	switch {
	case s.queues && slices.Contains(unlikeInQueues, name):
	case s.queues && name == "Records": // A broker may send more than was acquired.
	case name == "AcquiredRecords":
		out[path] = deliveries(v.Interface().([]kmsg.ShareFetchResponseTopicPartitionAcquiredRecord))
	case name == "MatchingACLs" && v.Kind() == reflect.Slice: // Some differ only in their hosts.
		out[path] = fmt.Sprint(v.Len())
	case v.Kind() == reflect.Pointer && !v.IsNil():
		s.walk(v.Elem(), path, name, out)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i).Name; !slices.Contains(ignored, field) {
				s.walk(v.Field(i), path+"."+field, field, out)
			}
		}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		seen := map[string]int{}
		for i := range v.Len() {
			var id []string
			for _, field := range identity {
				if f := v.Index(i).FieldByName(field); f.IsValid() {
					id = append(id, s.text(f, field))
				}
			}
			key := strings.Join(slices.DeleteFunc(id, func(s string) bool { return s == "" }), ",")
			seen[key]++
			if seen[key] > 1 && !splittable(v.Index(i)) {
				key += fmt.Sprint("#", seen[key])
			}
			s.walk(v.Index(i), path+"["+key+"]", name, out)
		}
	default:
		out[path] = s.text(v, name)
	}
}

// splittable picks a topic, which a reply may list once for each run of its partitions.
func splittable(element reflect.Value) bool {
	partitions := element.FieldByName("Partitions")
	return partitions.IsValid() && partitions.Type().Elem().Kind() == reflect.Struct
}

func (s *side) text(v reflect.Value, name string) string {
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			return "null"
		}
		v = v.Elem()
	}
	switch value := v.Interface().(type) {
	case [16]byte:
		if value == [16]byte{} {
			return ""
		}
		return s.symbol("id", value)
	case []byte:
		if name != "Records" && name != "RecordBatches" {
			return fmt.Sprintf("%x", value)
		}
		var batches []string
		for _, b := range kit.Batches(value) {
			batches = append(batches, fmt.Sprintf("(offset:%d,count:%d,attributes:%d,producer:%s/%d,sequence:%d)", b.FirstOffset,
				b.NumRecords, b.Attributes, s.text(reflect.ValueOf(b.ProducerID), "ProducerID"), b.ProducerEpoch, b.FirstSequence))
		}
		return strings.Join(batches, "")
	case []int32:
		return fmt.Sprint(slices.Sorted(slices.Values(value)))
	case []string:
		return fmt.Sprint(slices.Sorted(slices.Values(value)))
	case int32: // A restart raises Kafka's epochs by two, and ours by one.
		if value > 0 && name == "LeaderEpoch" && s.restarted || value >= 0 && name == "CoordinatorEpoch" {
			return "some"
		}
	case int16:
		if strings.HasSuffix(name, "ErrorCode") && value != 0 {
			return kerr.TypedErrorForCode(value).Message
		}
	case int64:
		if name == "ProducerID" && value >= 0 && value < strangerID {
			return s.symbol("producer", value)
		}
		if (name == "Timestamp" || name == "LogAppendTime") && value >= s.now {
			return "recent"
		}
	case string:
		if (name == "MemberID" || name == "LeaderID") && len(value) > 36 {
			return s.symbol("member", value)
		}
	}
	return fmt.Sprint(v.Interface())
}

// symbol names an id by the order in which this broker first showed it.
func (s *side) symbol(kind string, id any) string {
	if s.symbols[id] == "" {
		s.symbols[id] = fmt.Sprint(kind, len(s.symbols))
	}
	return s.symbols[id]
}
