// Package packages holds the Python, Node and Java clients of the HTTP API. In each, "go generate ./..." writes the
// file of reports and the file of verbs, from the table in lab/internal/httpapi/verbs.go. The methods that do more than
// pass their arguments on are written by hand, in the file of the cluster.
//
// The script build makes the packages, and lint checks their source. integration/packages installs them and runs their
// tests, and fails if those leave a route of openapi.json uncalled.
package packages
