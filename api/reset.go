package api

// ResetOptions say what a reset leaves. The zero value leaves only users, ACLs and schemas.
type ResetOptions struct {
	// KeepTopics deletes only records. Offsets are not rewound, so connected clients carry on.
	KeepTopics bool `json:"keepTopics,omitempty"`
	// Mend has KeepTopics also clear the faults and bring every node back, as a full reset always does.
	Mend bool `json:"mend,omitempty"`
	// Except are topics to leave with their records and settings: names, or patterns with * and ?, such as _*.
	Except []string `json:"except,omitempty"`
	// Schemas clears the schema registry too. It is otherwise kept, as clients remember the ids of schemas.
	Schemas bool `json:"schemas,omitempty"`
}
