package protobuf

// One message can be written in several ways. This file keeps to the way of Java and Python, and keeps the order of a
// map's entries, since an equal key with other bytes would go to another partition.

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

// wireField is one field of a marshaled message. Each item of a list of messages, and each entry of a map, is one.
type wireField struct {
	number         protowire.Number
	whole, content []byte
	kind           protoreflect.Kind
	message        protoreflect.MessageDescriptor // The type of the content, if that is a message.
	json           *jsontree.Value                // That message in the document, if it is found there.
	inMap          *jsontree.Value                // Of an entry: its map in the document.
	key            string
}

// splitFields takes a message that the library has read or written, and its JSON or nil.
func splitFields(t protoreflect.MessageDescriptor, data []byte, document *jsontree.Value) (all []wireField) {
	if t.FullName().Parent() == "google.protobuf" { // Those have JSON of other shapes.
		document = nil
	}
	counts := map[protowire.Number]int{}
	for len(data) > 0 {
		number, wireType, tagBytes := protowire.ConsumeTag(data)
		size := tagBytes + protowire.ConsumeFieldValue(number, wireType, data[tagBytes:])
		w := wireField{number: number, whole: data[:size], content: data[tagBytes:size]}
		if wireType == protowire.BytesType {
			w.content, _ = protowire.ConsumeBytes(w.content)
		}
		f := t.Fields().ByNumber(number)
		if f != nil {
			w.kind = f.Kind()
		}
		if w.kind == protoreflect.MessageKind && wireType == protowire.BytesType {
			w.locate(f, cmp.Or(document.Get(string(f.Name())), document.Get(f.JSONName())), counts[number])
		}
		counts[number]++
		all, data = append(all, w), data[size:]
	}
	return all
}

// locate finds a message in the JSON of its field, where some others came before it.
func (w *wireField) locate(f protoreflect.FieldDescriptor, field *jsontree.Value, before int) {
	w.message = f.Message()
	switch {
	case f.IsMap():
		entry := dynamicpb.NewMessage(w.message)
		_ = proto.Unmarshal(w.content, entry) // The whole was valid.
		w.inMap, w.key = field, entry.Get(f.MapKey()).MapKey().String()
		w.json = jsontree.NewObject()
		w.json.Set("value", field.Get(w.key))
	case !f.IsList():
		w.json = field
	case before < len(field.Items()):
		w.json = field.Items()[before]
	}
}

// conform changes what Go's library marshaled from a document. That library writes the fields of a oneof last and not
// by their numbers, sorts maps, and has a NaN of its own.
func conform(t protoreflect.MessageDescriptor, data []byte, document *jsontree.Value) {
	fields := splitFields(t, data, document)
	places := map[*jsontree.Value]map[string]int{}
	for _, w := range fields {
		if w.message != nil {
			conform(w.message, w.content, w.json)
		} else if w.kind == protoreflect.DoubleKind {
			quietNaNs(w.content)
		}
		if places[w.inMap] == nil {
			places[w.inMap] = placesOf(w.inMap.Keys())
		}
	}
	slices.SortStableFunc(fields, func(a, b wireField) int {
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(places[a.inMap][a.key], places[b.inMap][b.key]))
	})
	sorted := make([]byte, 0, len(data))
	for _, w := range fields {
		sorted = append(sorted, w.whole...)
	}
	copy(data, sorted)
}

func placesOf(keys []string) map[string]int {
	places := map[string]int{}
	for i, key := range keys {
		places[key] = i
	}
	return places
}

func quietNaNs(doubles []byte) {
	for double := range slices.Chunk(doubles, 8) {
		if math.IsNaN(math.Float64frombits(binary.LittleEndian.Uint64(double))) {
			binary.LittleEndian.PutUint64(double, schema.QuietNaN)
		}
	}
}

// orderMaps gives the maps of a document the order that their entries have in the message.
func orderMaps(t protoreflect.MessageDescriptor, data []byte, document *jsontree.Value) {
	keys := map[*jsontree.Value][]string{}
	for _, w := range splitFields(t, data, document) {
		if w.json != nil {
			orderMaps(w.message, w.content, w.json)
		}
		if w.inMap != nil {
			keys[w.inMap] = append(keys[w.inMap], w.key)
		}
	}
	for object, stored := range keys {
		object.OrderKeys(placesOf(stored))
	}
}

// hasMaps reports whether a message has a map of several entries, at any depth.
func hasMaps(m protoreflect.Message) (found bool) {
	eachValue(m, func(f protoreflect.FieldDescriptor, v protoreflect.Value) {
		inner, isMessage := v.Interface().(protoreflect.Message)
		found = found || f.IsMap() && m.Get(f).Map().Len() > 1 || isMessage && hasMaps(inner)
	})
	return found
}
