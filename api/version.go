package api

import _ "embed"

// Version is the content of the file VERSION, which the builds read too. That file ends without a line break.
//
//go:embed VERSION
var Version string
