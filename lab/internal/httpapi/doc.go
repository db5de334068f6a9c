// Package httpapi is the HTTP API: its listener with the guards and limits, and its verbs. The table in verbs.go gives
// the routes, and lab/internal/generate makes openapi.json and the packages' methods from the same table.
//
// The listener can read and destroy everything, and a developer's browser can reach it. So without a token, it
// answers only requests that are addressed to loopback by name and that no other site has caused.
package httpapi
