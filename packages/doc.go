// Package packages keeps the Python, Node and Java packages in step with the HTTP API. Each has a method for every
// route, and a file of types that is generated from openapi.json by
//
//	go test ./packages -update
//
// The script build makes the packages, and lint checks their source. integration/packages installs and runs them.
package packages
