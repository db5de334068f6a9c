package activity

import (
	"cmp"
	"reflect"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
)

// Kafka's messages share a shape: lists of topics hold lists of partitions, and any level may have an error code.
// This file finds its way through that by the names of kmsg's fields, so a new API is traced without more code.

// layout is where a struct has the fields that matter here. A field that it lacks is at -1.
type layout struct {
	code, message, topic, topicID, partition, offset int

	lists      []int // Of structs.
	topicLists []int // Of names.
}

var layouts sync.Map // By reflect.Type.

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{code: -1, message: -1, topic: -1, topicID: -1, partition: -1, offset: -1}
	single := map[string]*int{
		"ErrorCode": &l.code, "ErrorMessage": &l.message, "Topic": &l.topic, "TopicID": &l.topicID,
		"Partition": &l.partition, "Offset": &l.offset, "BaseOffset": &l.offset, "FetchOffset": &l.offset,
	}
	for f := range t.Fields() {
		switch {
		case single[f.Name] != nil:
			*single[f.Name] = f.Index[0]
		case f.Type.Kind() != reflect.Slice:
		case f.Type.Elem().Kind() == reflect.Struct:
			l.lists = append(l.lists, f.Index[0])
		case f.Name == "TopicNames" || f.Name == "SubscribedTopicNames":
			l.topicLists = append(l.topicLists, f.Index[0])
		}
	}
	layouts.Store(t, l)
	return l
}

// message is a request or a response.
type message interface{ Key() int16 }

func hasError(resp kmsg.Response) bool {
	v, failed := reflect.ValueOf(resp).Elem(), false
	eachShared(resp, func(f found) { failed = failed || f.code != 0 })
	return failed || layoutOf(v.Type()).hasError(v)
}

// ErrorCodes lists those in a reply, at any level.
func ErrorCodes(resp kmsg.Response) (codes []int16) {
	walk(resp, func(f found) {
		if f.code != 0 {
			codes = append(codes, f.code)
		}
	})
	return codes
}

func (l *layout) hasError(v reflect.Value) bool {
	if l.code >= 0 && v.Field(l.code).Int() != 0 {
		return true
	}
	for _, index := range l.lists {
		if list := v.Field(index); list.Len() > 0 {
			inner := layoutOf(list.Type().Elem())
			for i := range list.Len() {
				if inner.hasError(list.Index(i)) {
					return true
				}
			}
		}
	}
	return false
}

// eachShared visits what the shape does not show of a ShareFetch: the records handed out, and refused acknowledgements.
func eachShared(resp kmsg.Response, visit func(found)) {
	fetched, ok := resp.(*kmsg.ShareFetchResponse)
	for i := 0; ok && i < len(fetched.Topics); i++ {
		for _, p := range fetched.Topics[i].Partitions {
			f := found{Part: Part{Partition: p.Partition, Offset: -1}, topicID: fetched.Topics[i].TopicID}
			for _, run := range slices.Backward(p.AcquiredRecords) {
				f.Offset, f.Records = run.FirstOffset, f.Records+run.LastOffset-run.FirstOffset+1
			}
			f.code = cmp.Or(p.ErrorCode, p.AcknowledgeErrorCode)
			if p.ErrorCode == 0 {
				f.message = textOf(reflect.ValueOf(p.AcknowledgeErrorMessage))
				visit(f)
			}
		}
	}
}

// found is a topic, a partition or an error in a message.
type found struct {
	Part
	topicID metadata.UUID
	code    int16
	message string
}

// walk visits the inner levels of a message before the outer ones.
func walk(m message, visit func(found)) {
	walkStruct(reflect.ValueOf(m).Elem(), found{Part: Part{Partition: -1, Offset: -1}}, visit)
}

func walkStruct(v reflect.Value, f found, visit func(found)) {
	l := layoutOf(v.Type())
	if l.topic >= 0 {
		f.Topic = textOf(v.Field(l.topic))
	}
	if l.topicID >= 0 {
		id, _ := reflect.TypeAssert[*[16]byte](v.Field(l.topicID).Addr())
		f.topicID = *id
	}
	if l.partition >= 0 {
		f.Partition = int32(v.Field(l.partition).Int())
	}
	for _, index := range l.lists {
		for i := range v.Field(index).Len() {
			walkStruct(v.Field(index).Index(i), f, visit)
		}
	}
	for _, index := range l.topicLists {
		for i := range v.Field(index).Len() {
			visit(found{Part: Part{Topic: v.Field(index).Index(i).String(), Partition: -1, Offset: -1}})
		}
	}
	if l.offset >= 0 {
		f.Offset = v.Field(l.offset).Int()
	}
	if l.code >= 0 {
		f.code = int16(v.Field(l.code).Int())
	}
	if l.message >= 0 {
		f.message = textOf(v.Field(l.message))
	}
	if f.code != 0 || l.topic >= 0 || l.topicID >= 0 || l.partition >= 0 {
		visit(f)
	}
}

// textOf reads a string that may be nullable.
func textOf(v reflect.Value) string {
	v = reflect.Indirect(v)
	if v.Kind() == reflect.String {
		return v.String()
	}
	return ""
}

// groupsOf lists the groups that a request names.
func groupsOf(req kmsg.Request) (groups []string) {
	add := func(ids ...string) {
		for _, id := range ids[:min(len(ids), maxParts)] {
			groups = addName(groups, ClipName(id))
		}
	}
	switch req := req.(type) {
	case *kmsg.FindCoordinatorRequest:
		if req.CoordinatorType == 0 {
			add(req.CoordinatorKey)
			add(req.CoordinatorKeys...)
		}
	case *kmsg.OffsetFetchRequest:
		add(req.Group)
		for _, g := range req.Groups[:min(len(req.Groups), maxParts)] {
			add(g.Group)
		}
	case *kmsg.DescribeShareGroupOffsetsRequest:
		for _, g := range req.Groups[:min(len(req.Groups), maxParts)] {
			add(g.GroupID)
		}
	default:
		v := reflect.ValueOf(req).Elem()
		add(textOf(v.FieldByName("Group")), textOf(v.FieldByName("GroupID")))
		for _, name := range []string{"Groups", "GroupIDs"} {
			if list := v.FieldByName(name); list.IsValid() {
				ids, _ := reflect.TypeAssert[[]string](list)
				add(ids...)
			}
		}
	}
	return groups
}
