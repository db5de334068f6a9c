package main

import (
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

// warmUp builds two things that every start needs and that are built on first use: the index of the settings, and the
// JSON codec of the Raft log. A second core can do that while the first reads the command line.
func warmUp() {
	config.Defaults()
	_, _ = metadata.Change{}.Encode()
}
