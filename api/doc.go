// Package api holds the plain types that the lab's verbs take and its reports give. Package lab has an alias for each,
// so a program need not import this one. They are also the JSON of the HTTP API, so once released, a type or a field
// here is never removed or changed.
//
// The comments on fields go into openapi.json, and so do three tags: query names a query parameter, enum lists the
// values that a field takes, and request:"optional" marks a field that every answer has but a request need not give.
package api
