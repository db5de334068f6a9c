package fault

import (
	"iter"
	"reflect"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// answeredBy lists the request fields that a response's list answers, beside the one of the same name.
var answeredBy = map[string][]string{
	"Topics":            {"TopicNames"},
	"Groups":            {"GroupIDs"},
	"Coordinators":      {"CoordinatorKeys"},
	"TransactionStates": {"TransactionalIDs"},
	"Results":           {"Creations", "Filters", "Users", "Deletions", "Upsertions", "FeatureUpdates"},
}

// identityFields say which part of a request a part of a response answers.
var identityFields = []string{
	"Topic", "TopicID", "Partition", "Group", "GroupID", "Key", "TransactionalID", "ResourceType", "ResourceName",
	"ProducerID", "MemberID", "InstanceID", "User", "Feature",
}

// unknownFields are -1 in a refusal, where 0 would be a real offset or id.
var unknownFields = []string{
	"BaseOffset", "Offset", "EndOffset", "LowWatermark", "HighWatermark", "Timestamp", "LeaderEpoch",
	"NodeID", "Port", "ProducerID", "ProducerEpoch", "StartOffset", "Lag",
}

// list is a list in a request, with the one in the response that gives each of its elements an error code.
type list struct{ asked, answered string }

func listsOf(req, resp reflect.Type) iter.Seq[list] {
	return func(yield func(list) bool) {
		if req.Kind() != reflect.Struct {
			return
		}
		for answer := range resp.Fields() {
			if answer.Type.Kind() != reflect.Slice || !hasErrorCode(answer.Type.Elem()) {
				continue
			}
			for _, name := range append([]string{answer.Name}, answeredBy[answer.Name]...) {
				if _, ok := req.FieldByName(name); ok && !yield(list{name, answer.Name}) {
					return
				}
			}
		}
	}
}

func hasErrorCode(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for f := range t.Fields() {
		if f.Name == "ErrorCode" || f.Type.Kind() == reflect.Slice && hasErrorCode(f.Type.Elem()) {
			return true
		}
	}
	return false
}

type filters struct{ topic, partition, group bool }

// filtersOf says what the requests of an API can be picked by.
func filtersOf(api kmsg.Key) (can filters) {
	var visit func(req, resp reflect.Type)
	visit = func(req, resp reflect.Type) {
		has := func(name string) bool {
			if _, ok := resp.FieldByName(name); ok || req.Kind() != reflect.Struct {
				return ok
			}
			_, ok := req.FieldByName(name)
			return ok
		}
		can.topic = can.topic || has("Topic") || has("TopicID") || has("ResourceName")
		can.partition = can.partition || has("Partition")
		can.group = can.group || has("Group") || has("GroupID") || has("CoordinatorKey") || has("ResourceName")
		for l := range listsOf(req, resp) {
			asked, _ := req.FieldByName(l.asked)
			answered, _ := resp.FieldByName(l.answered)
			visit(asked.Type.Elem(), answered.Type.Elem())
		}
	}
	req := reflect.TypeOf(api.Request()).Elem()
	if api == kmsg.AlterReplicaLogDirs { // See cut.
		req = reflect.TypeFor[kmsg.AlterReplicaLogDirsRequestDir]()
	}
	visit(req, reflect.TypeOf(api.Response()).Elem())
	return can
}

// cutter applies one rule to one request.
type cutter struct {
	rule *Rule
	from Origin
}

// cut reports whether a rule matches any part of a request, and whether it matches all. If the rule has an error,
// those parts move from the request to a response.
func cut(rule *Rule, from Origin, req kmsg.Request) (refusal kmsg.Response, hit, whole bool) {
	refusal = req.ResponseKind()
	open := filters{rule.Topic != "", rule.Partition != nil, rule.Group != ""}
	if moves, ok := req.(*kmsg.AlterReplicaLogDirsRequest); ok { // Its response lists the topics of all folders as one.
		whole = true
		for i := range moves.Dirs {
			dir := reflect.ValueOf(&moves.Dirs[i]).Elem()
			dirHit, dirWhole := cutter{rule, from}.cut(dir, reflect.ValueOf(refusal).Elem(), open)
			hit, whole = hit || dirHit, whole && dirWhole
		}
		return refusal, hit, hit && whole
	}
	hit, whole = cutter{rule, from}.cut(reflect.ValueOf(req).Elem(), reflect.ValueOf(refusal).Elem(), open)
	return refusal, hit, whole
}

// cut works on one level. open holds the filters that the levels above have not met.
func (c cutter) cut(asked, answer reflect.Value, open filters) (hit, whole bool) {
	identify(asked, answer)
	open = c.meet(asked, answer, open)
	matched := open == filters{}
	hit, whole = matched, true
	for l := range listsOf(asked.Type(), answer.Type()) {
		parts, answers := asked.FieldByName(l.asked), answer.FieldByName(l.answered)
		left := reflect.MakeSlice(parts.Type(), 0, 0)
		for _, part := range parts.Seq2() {
			refusal := reflect.New(answers.Type().Elem())
			refusal.Interface().(interface{ Default() }).Default()
			partHit, partWhole := c.cut(part, refusal.Elem(), open)
			if partHit {
				hit = true
				answers.Set(reflect.Append(answers, refusal.Elem()))
			}
			if !partWhole {
				whole, left = false, reflect.Append(left, part)
			}
		}
		if c.rule.Error != nil && left.Len() < parts.Len() {
			parts.Set(left)
		}
	}
	if code := answer.FieldByName("ErrorCode"); matched && code.IsValid() && c.rule.Error != nil {
		code.SetInt(int64(c.rule.Error.Code))
	}
	return hit, hit && whole
}

// meet strikes off the filters that this level satisfies.
func (c cutter) meet(asked, answer reflect.Value, open filters) filters {
	names := func(want string, fields ...string) bool {
		return slices.ContainsFunc(fields, func(f string) bool { return text(asked, f) == want || text(answer, f) == want })
	}
	if id := field(asked, "TopicID"); id.IsValid() && !id.IsZero() {
		open.topic = open.topic && c.from.TopicName(id.Interface().([16]byte)) != c.rule.Topic
	}
	open.topic = open.topic && !names(c.rule.Topic, "Topic", "ResourceName")
	open.group = open.group && !names(c.rule.Group, "Group", "GroupID", "CoordinatorKey", "Key", "ResourceName")
	if p := field(answer, "Partition"); open.partition && p.IsValid() {
		open.partition = p.Int() != int64(*c.rule.Partition)
	}
	return open
}

// identify makes a part of a response name the part of the request that it answers, which may be a bare name or number.
func identify(asked, answer reflect.Value) {
	for _, name := range unknownFields {
		if f := answer.FieldByName(name); f.CanInt() {
			f.SetInt(-1)
		}
	}
	for _, name := range identityFields {
		from := field(asked, name)
		if asked.Kind() != reflect.Struct {
			from = asked
		} else if name == "User" {
			from = field(asked, "Name")
		}
		if assign(answer.FieldByName(name), from) && asked.Kind() != reflect.Struct {
			return
		}
	}
}

// assign also copies between a string and a nullable one.
func assign(to, from reflect.Value) bool {
	switch {
	case !to.IsValid() || !from.IsValid():
		return false
	case to.Type() == from.Type():
		to.Set(from)
	case to.Type() == reflect.PointerTo(from.Type()):
		to.Set(reflect.New(from.Type()))
		to.Elem().Set(from)
	default:
		return false
	}
	return true
}

func field(v reflect.Value, name string) reflect.Value {
	if v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return v.FieldByName(name)
}

func text(v reflect.Value, name string) string {
	if f := reflect.Indirect(field(v, name)); f.Kind() == reflect.String {
		return f.String()
	}
	return ""
}

// Merge adds the parts of a refusal, which may be nil, to a response of the same kind, and returns that.
func Merge(resp, refusal kmsg.Response) kmsg.Response {
	if refusal != nil {
		merge(reflect.ValueOf(resp).Elem(), reflect.ValueOf(refusal).Elem())
	}
	return resp
}

// merge joins the two halves of a topic whose partitions were split, since some clients expect each topic once.
func merge(into, from reflect.Value) {
	for f, parts := range from.Fields() {
		if f.Type.Kind() != reflect.Slice || !hasErrorCode(f.Type.Elem()) {
			continue
		}
		existing := into.FieldByIndex(f.Index)
		own := existing.Len()
		for _, part := range parts.Seq2() {
			i := 0
			for i < own && !sameIdentity(existing.Index(i), part) {
				i++
			}
			if i < own {
				merge(existing.Index(i), part)
			} else {
				existing.Set(reflect.Append(existing, part))
			}
		}
	}
}

// sameIdentity is false for parts that have no name, such as the results of ACL creations.
func sameIdentity(a, b reflect.Value) (same bool) {
	for _, name := range identityFields {
		if f := a.FieldByName(name); f.IsValid() {
			if !reflect.DeepEqual(f.Interface(), b.FieldByName(name).Interface()) {
				return false
			}
			same = true
		}
	}
	return same
}
