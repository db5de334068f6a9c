package httpapi

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

// fixed is a broker with two replicas of one topic and none of another, whose only partition is offline.
type fixed struct{ MetricsSource }

func (fixed) Status(context.Context) *api.Status {
	return &api.Status{Partitions: []api.PartitionStatus{{Topic: "elsewhere", EndOffset: -1}}}
}

func (fixed) Figures(context.Context) []inspect.Figures {
	var replica inspect.ReplicaFigures
	replica.BytesIn = 21
	return []inspect.Figures{{Node: 4, Topics: map[string][]inspect.ReplicaFigures{"orders": {replica, replica}, "elsewhere": nil}}}
}

func TestReplicasAddUpAndEveryTopicHasASeries(t *testing.T) {
	scraped := httptest.NewRecorder()
	MetricsRoutes(fixed{})[0].Handler.ServeHTTP(scraped, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	for _, line := range []string{
		`minikafka_bytes_in_total{node="4",topic="orders"} 42`, `minikafka_bytes_in_total{node="4",topic="elsewhere"} 0`,
		`minikafka_offline_partitions{topic="elsewhere"} 1`,
	} {
		if !strings.Contains(scraped.Body.String(), line+"\n") {
			t.Errorf("%s is not in:\n%s", line, scraped.Body)
		}
	}
}
