//go:build unix && long

package audit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

// round is one run of an application on a topic of its own. It keeps what the application knows, and compares that with
// what the topic holds. It never asks the audit.
type round struct {
	t *testing.T
	*column
	topic string
	seed  int64

	sent, acknowledged []string // As KEY=VALUE, in order.
	handled            []string // As PARTITION:OFFSET.
	expired            []lab.Record
}

func (r *round) create(partitions int32, configs map[string]string) {
	topic := lab.Topic{Name: r.topic, Partitions: partitions, Configs: configs}
	kit.Must(r.t, r.cluster.CreateTopic(r.t.Context(), topic))
}

// shake starts chaos. Without kinds, it has them all, at the default intensity.
func (r *round) shake(kinds ...string) {
	o := lab.ChaosOptions{Seed: &r.seed, Kinds: kinds}
	if kinds != nil {
		o.Intensity = "high"
	}
	_, err := r.cluster.StartChaos(o)
	kit.Must(r.t, err)
}

// records makes some whose values have not been sent yet, with so many different keys.
func (r *round) records(count, keys int) (pairs []string) {
	for i := range count {
		key := ""
		if keys > 0 {
			key = fmt.Sprint("key", i%keys)
		}
		pairs = append(pairs, fmt.Sprint(key, "=", len(r.sent)+i))
	}
	return pairs
}

func (r *round) send(verb, how string, pairs []string) {
	if r.library == "Streams" {
		r.fillSource(pairs)
	}
	r.sent = append(r.sent, pairs...)
	r.acknowledged = append(r.acknowledged, r.driver.ask(r.t, append([]string{verb, r.topic, how}, pairs...)...)...)
}

// fillSource goes through the lab, which chaos spares.
func (r *round) fillSource(pairs []string) {
	source := r.topic + "-source"
	kit.Must(r.t, r.cluster.CreateTopic(r.t.Context(), lab.Topic{Name: source}))
	var records []lab.Record
	for _, pair := range pairs {
		made := franzRecord(source, pair)
		records = append(records, lab.Record{Key: made.Key, Value: made.Value})
	}
	_, err := r.cluster.Produce(r.t.Context(), source, records...)
	kit.Must(r.t, err)
}

func (r *round) client() *kgo.Client {
	client, err := kgo.NewClient(kgo.SeedBrokers(r.cluster.Addrs()...), kgo.ClientID("other"), kgo.ProducerLinger(0),
		kgo.MetadataMinAge(10*time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }))
	kit.Must(r.t, err)
	return client
}

// shareFromStart sets what a share consumer cannot set for itself.
func (r *round) shareFromStart() {
	client := r.client()
	defer client.Close()
	setting := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: "share.auto.offset.reset", Value: new("earliest")}
	req := kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: r.topic,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{setting},
	}}}
	resp, err := req.RequestWith(r.t.Context(), client)
	kit.Must(r.t, err)
	kit.Equal(r.t, "the error code", resp.Resources[0].ErrorCode, 0)
}

// seedWith writes as another application would, with Java's partitioner.
func (r *round) seedWith(pairs []string) {
	client := r.client()
	defer client.Close()
	for _, pair := range pairs {
		kit.Must(r.t, client.ProduceSync(r.t.Context(), franzRecord(r.topic, pair)).FirstErr())
	}
	r.sent, r.acknowledged = append(r.sent, pairs...), append(r.acknowledged, pairs...)
}

// read goes on to the end of the topic.
func (r *round) read(protocol string, seek int64) {
	unread := slices.DeleteFunc(r.stored(), func(s lab.Record) bool { return s.Offset < seek || r.wasHandled(s) })
	r.handled = append(r.handled, r.driver.ask(r.t, "read", r.topic, protocol, fmt.Sprint(len(unread)), fmt.Sprint(seek))...)
	// If they are stopped while they retry a fetch, KafkaJS spins for ever, and aiokafka leaves connections open.
	if r.library == "KafkaJS" || r.library == "aiokafka" && r.cluster.Chaos().Running {
		r.driver.kill()
	}
	kit.Eventually(r.t, func() error { // A fetch that is still waiting would be sent the next records.
		for _, c := range r.cluster.Clients(r.t.Context()).Clients {
			if c.Connections > 0 && slices.Contains(c.Reads, r.topic) {
				return fmt.Errorf("client %q is still connected", c.ClientID)
			}
		}
		return nil
	})
}

func (r *round) wasHandled(s lab.Record) bool {
	return slices.Contains(r.handled, fmt.Sprint(*s.Partition, ":", s.Offset))
}

func (r *round) age() {
	before := r.stored()
	_, err := r.cluster.Advance(r.t.Context(), 2*time.Hour)
	kit.Must(r.t, err)
	r.expired = append(r.expired, before[:len(before)-len(r.stored())]...)
}

// stored leaves out the records of transactions that were aborted.
func (r *round) stored() (all []lab.Record) {
	for s, err := range r.cluster.Consume(r.t.Context(), r.topic, lab.Selection{}) {
		kit.Must(r.t, err)
		if !s.Aborted {
			all = append(all, s)
		}
	}
	return all
}

// truth gives the codes of the mistakes that were made.
func (r *round) truth() map[string]bool {
	truth := map[string]bool{}
	made := func(code string, was bool) {
		if was {
			truth[code] = true
		}
	}
	committed := r.committed()
	copies, latest, homes := map[string]int{}, map[int32]int{}, map[string]int32{}
	for _, s := range slices.Concat(r.expired, r.stored()) {
		pair, partition := fmt.Sprintf("%s=%s", []byte(s.Key), []byte(s.Value)), *s.Partition
		copies[pair]++
		made(duplicated, copies[pair] > occurrences(r.sent, pair))
		if copies[pair] == 1 && occurrences(r.sent, pair) == 1 {
			place := slices.Index(r.sent, pair)
			made(reordered, place < latest[partition])
			latest[partition] = max(latest[partition], place)
		}
		home, placed := homes[string(s.Key)]
		made(scattered, len(s.Key) > 0 && placed && home != partition)
		homes[string(s.Key)] = partition
		made(skipped, s.Offset < committed[partition].At && !r.wasHandled(s))
		made(abandoned, s.Uncommitted)
	}
	for _, s := range r.expired {
		at, reads := committed[*s.Partition]
		made(expired, reads && s.Offset >= at.At)
	}
	for _, pair := range r.acknowledged {
		made(lost, copies[pair] < occurrences(r.acknowledged, pair))
	}
	return truth
}

func occurrences(all []string, one string) int {
	return len(slices.DeleteFunc(slices.Clone(all), func(other string) bool { return other != one }))
}

func (r *round) committed() map[int32]kadm.OffsetResponse {
	if r.handled == nil {
		return nil
	}
	client := r.client()
	defer client.Close()
	offsets, err := kadm.NewClient(client).FetchOffsets(r.t.Context(), r.topic)
	if !errors.Is(err, kerr.GroupIDNotFound) { // A share group has none.
		kit.Must(r.t, err)
	}
	return offsets[r.topic]
}

func (r *round) String() string {
	var stored []string
	for _, s := range r.stored() {
		stored = append(stored, fmt.Sprintf("%d:%d:%s", *s.Partition, s.Offset, []byte(s.Value)))
	}
	return fmt.Sprintf("seed %d: acknowledged %v, stored %s", r.seed, r.acknowledged, strings.Join(stored, " "))
}
