package api

// Schema is one version of a subject in the schema registry.
type Schema struct {
	Subject    string            `json:"subject"`
	Version    int32             `json:"version"`
	ID         int32             `json:"id"`
	Type       string            `json:"type"` // AVRO, PROTOBUF or JSON.
	Text       string            `json:"text"`
	References []SchemaReference `json:"references,omitempty"`
	Metadata   string            `json:"metadata,omitempty"` // As JSON, in the form that the registry's own routes have.
	Rules      string            `json:"rules,omitempty"`    // Likewise. Clients run them on what they write and read.
}

// SchemaSource is a schema to register or to check.
type SchemaSource struct {
	Type       string            `json:"type,omitempty"` // AVRO, which is the default, PROTOBUF or JSON.
	Text       string            `json:"text"`
	References []SchemaReference `json:"references,omitempty"`
	// Used are registered first, in order, or none is. A reference to one of their subjects gets its version.
	Used []UsedSchema `json:"used,omitempty"`
}

// UsedSchema comes along with a schema that refers to it, and has that one's type.
type UsedSchema struct {
	Subject    string            `json:"subject"`
	Text       string            `json:"text"`
	References []SchemaReference `json:"references,omitempty"`
}

// SchemaReference lets a schema use another.
type SchemaReference struct {
	// Name is what the text calls it: an Avro type's full name, a Protobuf import, or a JSON Schema $ref.
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int32  `json:"version"` // 0 or -1 is the latest at the time of the registration.
}

// Subject is a history of schemas.
type Subject struct {
	Name          string  `json:"name"`
	Type          string  `json:"type"` // Of the latest version.
	ID            int32   `json:"id"`   // Of the latest version.
	Versions      []int32 `json:"versions"`
	Compatibility string  `json:"compatibility"`
}

// SchemaVerdict says whether a subject would take a schema.
type SchemaVerdict struct {
	Compatible    bool     `json:"compatible"`
	Compatibility string   `json:"compatibility"` // The level that was applied, such as BACKWARD.
	Problems      []string `json:"problems"`
}

// SchemaDeletion says what to delete of a subject. The zero value hides every version.
type SchemaDeletion struct {
	Version int32 `query:"version"` // Only this one. 0 is all.
	// Permanent also removes the schemas' ids, so that records which were written with them can no longer be read.
	Permanent bool `query:"permanent"`
}
