//go:build unix

// Package wire checks one broker's answers to the requests that move records: ApiVersions, Metadata, Produce, Fetch,
// ListOffsets, OffsetForLeaderEpoch and InitProducerId. Most tests send raw requests, so no client hides an answer.
package wire

import (
	"testing"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestMain(m *testing.M) { kit.Main(m, cluster.Options{}) }

// shared joins the package's cluster, in parallel. Tests with a broker of their own therefore finish before it starts.
func shared(t *testing.T) *kit.Env {
	t.Helper()
	t.Parallel()
	return kit.Shared(t)
}

// subtest runs f with an Env whose failures belong to the subtest.
func subtest(t *testing.T, e *kit.Env, name string, f func(*testing.T, *kit.Env)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { f(t, kit.Attach(t, e.Cluster)) })
}
