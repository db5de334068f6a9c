//go:build unix

// Package groups tests the group coordinator: both rebalance protocols, committed offsets and group administration.
package groups

import (
	"testing"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

var options = cluster.Options{Props: map[string]string{
	"group.min.session.timeout.ms":             "1000",
	"group.consumer.min.heartbeat.interval.ms": "200",
	"group.consumer.heartbeat.interval.ms":     "200",
}}

func TestMain(m *testing.M) { kit.Main(m, options) }
