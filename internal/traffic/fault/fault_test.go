package fault

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var origin = Origin{Node: 1, ClientID: "app", TopicName: func(id [16]byte) string {
	return map[byte]string{1: "a"}[id[0]]
}}

func setOf(t *testing.T, rules ...Rule) *Set {
	t.Helper()
	var s Set
	for _, r := range rules {
		if _, err := s.Add(r); err != nil || r.Check() != nil {
			t.Fatal(err, r.Check())
		}
	}
	return &s
}

func TestAnErrorTakesOutOnlyTheMatchingPartitions(t *testing.T) {
	both := []kmsg.ProduceRequestTopicPartition{{Partition: 0}, {Partition: 1}}
	req := &kmsg.ProduceRequest{Version: 13, Topics: []kmsg.ProduceRequestTopic{
		{TopicID: [16]byte{1}, Partitions: both}, {TopicID: [16]byte{2}, Partitions: both},
	}}
	v := setOf(t, Rule{API: kmsg.Produce, Topic: "a", Partition: new(int32(1)), Error: kerr.NotEnoughReplicas}).
		Judge(origin, req)
	resp := &kmsg.ProduceResponse{}
	for _, topic := range req.Topics {
		answer := kmsg.ProduceResponseTopic{TopicID: topic.TopicID}
		for _, p := range topic.Partitions {
			answer.Partitions = append(answer.Partitions, kmsg.ProduceResponseTopicPartition{Partition: p.Partition})
		}
		resp.Topics = append(resp.Topics, answer)
	}
	var got string
	for _, topic := range Merge(resp, v.Refusal).(*kmsg.ProduceResponse).Topics {
		got += fmt.Sprint(" topic ", topic.TopicID[0])
		for _, p := range topic.Partitions {
			got += fmt.Sprintf(" %d:%d@%d", p.Partition, p.ErrorCode, p.BaseOffset)
		}
	}
	if want := " topic 1 0:0@0 1:19@-1 topic 2 0:0@0 1:0@0"; got != want || v.Whole {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFiltersAndCounts(t *testing.T) {
	for _, c := range []struct {
		rule Rule
		req  kmsg.Request
		hits int
	}{
		{Rule{}, &kmsg.HeartbeatRequest{}, 3},
		{Rule{Count: 2}, &kmsg.HeartbeatRequest{}, 2},
		{Rule{Node: new(int32(2))}, &kmsg.HeartbeatRequest{}, 0},
		{Rule{ClientID: "other"}, &kmsg.HeartbeatRequest{}, 0},
		{Rule{ClientID: "app", Group: "g"}, &kmsg.HeartbeatRequest{Group: "g"}, 3},
		{Rule{Group: "g"}, &kmsg.HeartbeatRequest{Group: "h"}, 0},
		{Rule{Group: "g"}, &kmsg.FindCoordinatorRequest{CoordinatorKeys: []string{"h", "g"}}, 3},
		{Rule{Group: "g"}, &kmsg.DeleteGroupsRequest{Groups: []string{"h"}}, 0},
		{Rule{Topic: "a"}, &kmsg.DeleteTopicsRequest{TopicNames: []string{"a"}}, 3},
		{Rule{Group: "g", Topic: "a", Partition: new(int32(2))},
			&kmsg.OffsetFetchRequest{Groups: []kmsg.OffsetFetchRequestGroup{
				{Group: "g", Topics: []kmsg.OffsetFetchRequestGroupTopic{{Topic: "a", Partitions: []int32{2}}}},
			}}, 3},
	} {
		c.rule.API, c.rule.DropRequest = kmsg.Key(c.req.Key()), true
		s, dropped := setOf(t, c.rule), 0
		for range 3 {
			if s.Judge(origin, c.req).DropRequest {
				dropped++
			}
		}
		if dropped != c.hits || s.List()[0].Hits != c.hits {
			t.Errorf("%+v dropped %d and counted %d, want %d", c.rule, dropped, s.List()[0].Hits, c.hits)
		}
	}
}

func TestAFilterThatCannotMatchIsRefused(t *testing.T) {
	for _, r := range []Rule{
		{API: kmsg.Heartbeat, Topic: "a"}, {API: kmsg.Produce, Group: "g"}, {API: kmsg.Metadata, Partition: new(int32)},
	} {
		if r.Check() == nil {
			t.Errorf("%+v was accepted", r)
		}
	}
}

// fill gives every list of a request one element.
func fill(v reflect.Value) {
	for f, value := range v.Fields() {
		if f.IsExported() && value.Kind() == reflect.Slice {
			value.Set(reflect.MakeSlice(f.Type, 1, 1))
			if value.Index(0).Kind() == reflect.Struct {
				fill(value.Index(0))
			}
		}
	}
}

func carries(v reflect.Value, code int16) bool {
	for f, value := range v.Fields() {
		if f.Name == "ErrorCode" && value.Int() == int64(code) ||
			value.Kind() == reflect.Slice && value.Len() > 0 && hasErrorCode(f.Type.Elem()) && carries(value.Index(0), code) {
			return true
		}
	}
	return false
}

func TestTheErrorReachesTheWireInEveryVersionOfEveryAPI(t *testing.T) {
	for key := range kmsg.DescribeTopicPartitions + 1 {
		for version := range key.Request().MaxVersion() + 1 {
			req := key.Request()
			req.SetVersion(version)
			fill(reflect.ValueOf(req).Elem())
			v := setOf(t, Rule{API: key, Error: kerr.PolicyViolation}).Judge(origin, req)
			read := req.ResponseKind()
			if err := read.ReadFrom(v.Refusal.AppendTo(nil)); err != nil || !v.Whole {
				t.Fatalf("%s v%d: %v", key.Name(), version, err)
			}
			// It names no folders that a refusal could list.
			exempt := key == kmsg.DescribeLogDirs && version < 3
			if !exempt && !carries(reflect.ValueOf(read).Elem(), kerr.PolicyViolation.Code) {
				t.Errorf("%s v%d carries no error", key.Name(), version)
			}
		}
	}
}
