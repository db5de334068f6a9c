package httpapi

// This file serves /metrics for Prometheus. The brokers keep plain counters, and all else is made at each scrape.

import (
	"context"
	"net/http"
	"strconv"
	"unicode/utf8"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

// MetricsSource is what the metrics are made from.
type MetricsSource interface {
	Status(ctx context.Context) *api.Status
	Figures(ctx context.Context) []inspect.Figures
}

// MetricsRoutes is the one route, which reports on the brokers of this process.
func MetricsRoutes(source MetricsSource) []Route {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serveMetrics(w, r, source) })
	return []Route{{Pattern: "GET /metrics", Handler: handler}}
}

func serveMetrics(w http.ResponseWriter, r *http.Request, source MetricsSource) {
	out := scrape{}
	collect(r.Context(), source, out)
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	_ = out.write(w) // It fails only if the scraper has gone.
}

func collect(ctx context.Context, source MetricsSource, out scrape) {
	status := source.Status(ctx)
	collectHealth(status, out)
	for _, f := range source.Figures(ctx) {
		node := strconv.Itoa(int(f.Node))
		collectTopics(f.Topics, node, out)
		collectLatencies(f, node, out)
		collectLag(f.Groups, node, out)
		collectErrors(f, node, out)
	}
}

// collectTopics has a series for every topic, even one with no replica here, so that none appears out of nothing.
func collectTopics(byTopic map[string][]inspect.ReplicaFigures, node string, out scrape) {
	add := func(kind dto.MetricType, name, help string, of func(*inspect.ReplicaFigures) int64) {
		metric := out.family(kind, name, help)
		for topic := range byTopic {
			var sum int64
			for i := range byTopic[topic] {
				sum += of(&byTopic[topic][i])
			}
			metric.add(float64(sum), labels{"node": node, "topic": topic})
		}
	}
	type r = inspect.ReplicaFigures
	add(counter, "bytes_in_total", "Bytes written as leader.", func(r *r) int64 { return r.BytesIn })
	add(counter, "records_in_total", "Records written as leader.", func(r *r) int64 { return r.RecordsIn })
	add(counter, "bytes_out_total", "Bytes sent to consumers.", func(r *r) int64 { return r.BytesOut })
	add(counter, "records_out_total", "Offsets sent to consumers.", func(r *r) int64 { return r.RecordsOut })
	add(gauge, "log_size_bytes", "Size of the segments.", func(r *r) int64 { return r.SizeBytes })
	add(gauge, "log_segments", "Number of segments.", func(r *r) int64 { return int64(r.Segments) })
	add(counter, "deleted_bytes_total", "Bytes that retention deleted.", func(r *r) int64 { return r.DeletedBytes })
	add(counter, "compacted_bytes_total", "Bytes that compaction saved.", func(r *r) int64 { return r.CompactedBytes })
	add(counter, "isr_shrinks_total", "Times that an ISR shrank.", func(r *r) int64 { return r.ISRShrinks })
	add(counter, "isr_expansions_total", "Times that an ISR grew.", func(r *r) int64 { return r.ISRExpansions })
}

func collectHealth(s *api.Status, out scrape) {
	add := func(name, help string, applies func(*api.PartitionStatus) bool) {
		metric := out.family(gauge, name, help)
		counts := map[string]float64{}
		for i := range s.Partitions {
			p := &s.Partitions[i]
			count := counts[p.Topic]
			if applies(p) {
				count++
			}
			counts[p.Topic] = count // A topic with none has a series too.
		}
		for topic, count := range counts {
			metric.add(count, labels{"topic": topic})
		}
	}
	add("offline_partitions", "Partitions with no leader that answers.",
		func(p *api.PartitionStatus) bool { return p.EndOffset < 0 })
	add("under_min_isr_partitions", "Partitions whose ISR is below min.insync.replicas.",
		func(p *api.PartitionStatus) bool { return len(p.ISR) < p.MinISR })
	add("under_replicated_partitions", "Partitions with a replica outside the ISR.",
		func(p *api.PartitionStatus) bool { return len(p.ISR) < len(p.Replicas) })
}

func collectLatencies(f inspect.Figures, node string, out scrape) {
	metric := out.family(histogram, "request_duration_seconds", "Time from a request to its reply, with any wait.")
	for _, l := range f.Latencies {
		metric.addHistogram(l.AtMost, l.Count, l.Sum, labels{"node": node, "api": l.API.Name()})
	}
}

func collectErrors(f inspect.Figures, node string, out scrape) {
	metric := out.family(counter, "request_errors_total", "Requests of clients that got an error.")
	for kind, count := range f.Errors {
		metric.add(float64(count), labels{"node": node, "api": kind.API, "code": kind.Error})
	}
}

// collectLag has no series for a lag that is unknown.
func collectLag(groups []api.Group, node string, out scrape) {
	metric := out.family(gauge, "group_lag", "Records between a group's commit and the high watermark.")
	for _, g := range groups {
		if !utf8.ValidString(g.ID) { // A label must be.
			g.ID = strconv.Quote(g.ID)
		}
		for _, p := range g.Partitions {
			if p.Lag != nil {
				metric.add(float64(*p.Lag),
					labels{"node": node, "group": g.ID, "topic": p.Topic, "partition": strconv.Itoa(int(p.Partition))})
			}
		}
	}
}
