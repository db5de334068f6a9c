// Package httpapi is the HTTP API: its listener with the guards and limits, its JSON, and its routes, which have a file
// for each subject. openapi.json is generated from the table in openapi_test.go.
//
// The listener can read and destroy everything, and a developer's browser can reach it. So without a token, it
// answers only requests that are addressed to loopback by name and that no other site has caused.
package httpapi
