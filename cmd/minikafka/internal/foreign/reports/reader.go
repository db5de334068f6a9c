// Package reports makes the reports of package api for another cluster, from what Kafka's protocol shows. It gathers
// the facts, and package capacity judges them.
//
//   - What the cluster refuses or fails to tell is named in the report, with the permission that is missing.
//   - Partitions are asked about together, in one request to each leader. Only a sample has requests of its own.
package reports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/capacity"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Reader makes one report, and collects what is missing from it on the way.
type Reader struct {
	cluster *foreign.Cluster
	flags   foreign.Flags
	now     time.Time
	hosts   map[int32]string // Of the brokers that are up, by id.
	topics  map[string]*topic

	mu      sync.Mutex
	silent  map[int32]error
	unknown []api.Withheld
}

type topic struct {
	name       string
	id         [16]byte
	partitions []*partition   // By index.
	entries    []config.Entry // Nil if its settings are unknown.
	settings   *config.Topic  // Nil too if they do not decide what is on the brokers' disks.
}

type partition struct {
	kmsg.MetadataResponseTopicPartition
	topic  *topic
	copies []capacity.Replica
	probe  capacity.Probe
	lost   bool // A lookup has failed, so the probe is not to be used.
}

// Read connects, makes one report and closes the connection.
func Read[T any](ctx context.Context, flags foreign.Flags, report func(*Reader) (*T, error)) (*T, error) {
	cluster, err := flags.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	r := &Reader{cluster: cluster, flags: flags, now: time.Now(), silent: map[int32]error{}}
	made, err := report(r)
	if len(r.hosts) > 0 && len(r.silent) >= len(r.hosts) { // A report with nothing in it would hide the cause.
		return nil, cluster.Explain(r.silent[r.silentNodes()[0]])
	}
	return made, err
}

// loadTopics reads the brokers, and some topics or, with no names, all that the user may describe.
func (r *Reader) loadTopics(ctx context.Context, names ...string) error {
	request := kmsg.NewPtrMetadataRequest()
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	answer, err := request.RequestWith(ctx, r.cluster)
	if err != nil {
		return r.cluster.Explain(err)
	}
	r.hosts, r.topics = map[int32]string{}, map[string]*topic{}
	for _, b := range answer.Brokers {
		r.hosts[b.NodeID] = b.Host
	}
	for _, t := range answer.Topics {
		if t.ErrorCode == kerr.TopicAuthorizationFailed.Code {
			return fmt.Errorf("topic %q is unknown: %s", *t.Topic, lacks("Describe", "topic"))
		}
		if t.Topic != nil && len(t.Partitions) > 0 {
			r.topics[*t.Topic] = newTopic(t)
		}
	}
	return nil
}

func newTopic(described kmsg.MetadataResponseTopic) *topic {
	t := &topic{name: *described.Topic, id: described.TopicID}
	for _, p := range described.Partitions {
		t.partitions = append(t.partitions, &partition{
			MetadataResponseTopicPartition: p, topic: t, probe: capacity.Probe{SizeBytes: -1},
		})
	}
	slices.SortFunc(t.partitions, func(a, b *partition) int { return cmp.Compare(a.Partition, b.Partition) })
	return t
}

// loadTopic reads one topic, or suggests the nearest names.
func (r *Reader) loadTopic(ctx context.Context, name string) (*topic, error) {
	if err := r.loadTopics(ctx, name); err != nil || r.topics[name] != nil {
		return r.topics[name], err
	}
	if err := r.loadTopics(ctx); err != nil {
		return nil, err
	}
	near := refusal.Suggest(name, slices.Sorted(maps.Keys(r.topics)))
	return nil, refusal.NotFoundf("there is no topic %q%s", name, near)
}

func (r *Reader) sortedTopics() []*topic {
	return slices.SortedFunc(maps.Values(r.topics), func(a, b *topic) int { return cmp.Compare(a.name, b.name) })
}

// partition returns nil if there is none such.
func (r *Reader) partition(name string, index int32) *partition {
	if t := r.topics[name]; t != nil && index >= 0 && int(index) < len(t.partitions) {
		return t.partitions[index]
	}
	return nil
}

func partitionsOf(topics []*topic) (all []*partition) {
	for _, t := range topics {
		all = append(all, t.partitions...)
	}
	return all
}

func (r *Reader) nodes() []int32 { return slices.Sorted(maps.Keys(r.hosts)) }

// errSilent is for a broker that is down, or has failed to answer. The report names it once.
var errSilent = errors.New("a broker did not answer")

// ask sends a request to one broker. One that fails to answer is not waited for again.
func ask[Response kmsg.Response](ctx context.Context, r *Reader, node int32, request kmsg.Request) (Response, error) {
	var none Response
	r.mu.Lock()
	_, silent := r.silent[node]
	r.mu.Unlock()
	if _, up := r.hosts[node]; silent || !up {
		return none, errSilent
	}
	answer, err := r.cluster.Broker(int(node)).Request(ctx, request)
	switch {
	case err == nil:
		return answer.(Response), nil
	case strings.Contains(err.Error(), "broker is too old"): // The client does not export this error.
		return none, fmt.Errorf("the cluster does not offer %s", kmsg.NameForKey(request.Key()))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.silent[node] = err
	return none, errSilent
}

// askAll asks some brokers at once, and then hands over their answers one by one, in the order of their ids.
func askAll[Response kmsg.Response](ctx context.Context, r *Reader, requests map[int32]kmsg.Request,
	take func(node int32, answer Response, err error),
) {
	nodes := slices.Sorted(maps.Keys(requests))
	answers, failures := make([]Response, len(nodes)), make([]error, len(nodes))
	var asking sync.WaitGroup
	for i, node := range nodes {
		asking.Go(func() { answers[i], failures[i] = ask[Response](ctx, r, node, requests[node]) })
	}
	asking.Wait()
	for i, node := range nodes {
		take(node, answers[i], failures[i])
	}
}

// forEachNode makes a request for each broker. They cannot share one, since the client writes its version into it.
func (r *Reader) forEachNode(request func(node int32) kmsg.Request) map[int32]kmsg.Request {
	requests := map[int32]kmsg.Request{}
	for node := range r.hosts {
		requests[node] = request(node)
	}
	return requests
}
