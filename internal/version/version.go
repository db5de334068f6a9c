// Package version holds the one version number of the binary, its archives and the packages that carry it.
package version

import _ "embed"

// Number is the content of the file VERSION, which the builds read too. That file ends without a line break.
//
//go:embed VERSION
var Number string
