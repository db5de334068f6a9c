package registry

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/minikafka/minikafka/api"
)

// Topic holds the registry's whole state, in the records that Confluent's registry writes.
const Topic = "_schemas"

// Schema is one version of a subject, as the value of its record.
type Schema struct {
	Subject    string                `json:"subject"`
	Version    int32                 `json:"version"`
	ID         int32                 `json:"id"`
	Type       string                `json:"schemaType"`
	References []api.SchemaReference `json:"references,omitempty"`
	Metadata   Object                `json:"metadata,omitempty"`
	RuleSet    Object                `json:"ruleSet,omitempty"`
	Text       string                `json:"schema"`
	Deleted    bool                  `json:"deleted"`
}

// GUID stands for the text, the references, the metadata and the rules, in any registry.
type GUID [md5.Size]byte

func (g GUID) String() string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", g[:4], g[4:6], g[6:8], g[8:10], g[10:])
}

// GUID works out the schema's GUID.
func (s *Schema) GUID() GUID {
	content := []byte(s.Text)
	for _, r := range s.References {
		content = binary.BigEndian.AppendUint32(append(content, r.Name+r.Subject...), uint32(r.Version))
	}
	return md5.Sum(append(content, s.Metadata+rulesIdentity(s.RuleSet)...))
}

// The kinds of record.
const (
	schemaKey        = "SCHEMA"
	configKey        = "CONFIG"
	modeKey          = "MODE"
	deleteSubjectKey = "DELETE_SUBJECT"
	clearSubjectKey  = "CLEAR_SUBJECT"
	noopKey          = "NOOP" // Other registries pass over these, so ours can hold the highest id.
)

// key must come out byte for byte as Confluent's does, or compaction would take the two for different keys.
type key struct {
	Type    string  `json:"keytype"`
	Subject *string `json:"subject"`
	Version int32   `json:"version,omitempty"`
	Magic   int     `json:"magic"`
}

// note is the value of any record but a schema's.
type note struct {
	Subject string `json:"subject,omitempty"`
	Config
	Mode      string `json:"mode,omitempty"`
	Version   int32  `json:"version,omitempty"`
	HighestID int32  `json:"highestId,omitempty"`
}

// newRecord makes a tombstone of a nil value.
func newRecord[V Schema | note](kind, subject string, version int32, value *V) api.Record {
	k := key{Type: kind, Version: version}
	if subject != "" {
		k.Subject = &subject
	}
	if kind == schemaKey {
		k.Magic = 1
	}
	r := api.Record{Key: marshal(k)}
	if value != nil {
		r.Value = marshal(value)
	}
	return r
}

func noteRecord(kind, subject string, value note) api.Record {
	value.Subject = subject
	return newRecord(kind, subject, 0, &value)
}

func schemaRecord(s Schema) api.Record { return newRecord(schemaKey, s.Subject, s.Version, &s) }

func tombstone(kind, subject string, version int32) api.Record {
	return newRecord[note](kind, subject, version, nil)
}

func marshal[T any](value T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // These are plain structs.
	return bytes.TrimSpace(out.Bytes())
}

// DefaultContext is that of a subject that names none.
const DefaultContext = "."

// SplitSubject parts :.CONTEXT:NAME. The name is empty if the text stands for a whole context.
func SplitSubject(subject string) (context, name string) {
	if !strings.HasPrefix(subject, ":.") {
		return DefaultContext, subject
	}
	context, name, _ = strings.Cut(subject[1:], ":")
	return context, name
}

// JoinSubject is the reverse of SplitSubject. A name that has a context keeps it.
func JoinSubject(context, name string) string {
	if strings.HasPrefix(name, ":.") {
		context, name = SplitSubject(name)
	}
	if cmp.Or(context, DefaultContext) == DefaultContext {
		return name
	}
	return ":" + context + ":" + name
}

func contextOf(subject string) string {
	context, _ := SplitSubject(subject)
	return context
}
