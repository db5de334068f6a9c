//go:build unix && long

// Package replication tests clusters of several nodes. Its tests share a cluster and run one at a time.
// The files named voters_* sort last because they use a second cluster, which replaces the first.
package replication

import (
	"testing"

	"github.com/minikafka/minikafka/integration/replication/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
