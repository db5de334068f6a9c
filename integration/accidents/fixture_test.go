// Package accidents does to a stopped broker's files and settings what people and disks do, and wants no record to be
// lost without a word.
package accidents

import (
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

// run is one start of a cluster, which may have been refused.
type run struct {
	*lab.Cluster
	t       *testing.T
	refusal error

	mu  sync.Mutex
	log strings.Builder // Warnings and errors.
}

func (r *run) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(p)
}

func (r *run) warnings() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

// try starts brokers on log.dirs, with further settings as key and value.
func try(t *testing.T, brokers int, dirs string, settings ...string) *run {
	r := &run{t: t}
	o := lab.Options{Brokers: brokers, Dir: dirs, Settings: map[string]string{
		"transaction.state.log.num.partitions": "1", "minikafka.http.listener": "off",
	}}
	for i := 0; i < len(settings); i += 2 {
		o.Settings[settings[i]] = settings[i+1]
	}
	o.Logger = slog.New(slog.NewTextHandler(r, &slog.HandlerOptions{Level: slog.LevelWarn}))
	r.Cluster, r.refusal = lab.Start(t.Context(), o)
	if r.refusal == nil {
		t.Cleanup(func() { _ = r.Close() })
	}
	return r
}

func start(t *testing.T, brokers int, dirs string, settings ...string) *run {
	t.Helper()
	r := try(t, brokers, dirs, settings...)
	kit.Must(t, r.refusal)
	return r
}

func (r *run) stop() { kit.Must(r.t, r.Close()) }

func (r *run) client(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(r.Addrs()...))...)
	kit.Must(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

// fill makes a topic of two partitions on every broker, and writes ten records.
func (r *run) fill(topic string) *run {
	r.t.Helper()
	kit.Must(r.t, r.CreateTopic(r.t.Context(), lab.Topic{Name: topic, Partitions: 2, ReplicationFactor: int16(len(r.Addrs()))}))
	for i := range 10 {
		_, err := r.Produce(r.t.Context(), topic, lab.Record{Key: lab.Bytes(fmt.Sprint(i))})
		kit.Must(r.t, err)
	}
	return r
}

func (r *run) count(topic string) (n int) {
	r.t.Helper()
	for _, err := range r.Consume(r.t.Context(), topic, lab.Selection{}) {
		kit.Must(r.t, err)
		n++
	}
	return n
}

// committed reads partition 0 of a sole broker to its end, as a read_committed consumer would. It is nil if the
// topic is unknown.
func (r *run) committed(topic string) map[int64]string {
	r.t.Helper()
	ctx, client := r.t.Context(), r.client()
	describe := kmsg.NewPtrMetadataRequest()
	describe.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	describe.AllowAutoTopicCreation = false
	described, err := describe.RequestWith(ctx, client)
	kit.Must(r.t, err)
	if described.Topics[0].ErrorCode != 0 {
		return nil
	}
	ask := kmsg.NewPtrListOffsetsRequest()
	first := kmsg.NewListOffsetsRequestTopicPartition()
	first.Timestamp = -2
	ask.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{first}}}
	starts, err := ask.RequestWith(ctx, client)
	kit.Must(r.t, err)
	values := map[int64]string{}
	for offset := starts.Topics[0].Partitions[0].Offset; ; {
		fetch, p := kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
		fetch.IsolationLevel, p.FetchOffset, p.PartitionMaxBytes = 1, offset, 1<<20
		fetch.Topics = []kmsg.FetchRequestTopic{{
			Topic: topic, TopicID: described.Topics[0].TopicID, Partitions: []kmsg.FetchRequestTopicPartition{p},
		}}
		resp, err := fetch.RequestWith(ctx, client.SeedBrokers()[0])
		kit.Must(r.t, err)
		got, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: offset, IsolationLevel: kgo.ReadCommitted()},
			&resp.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
		kit.Must(r.t, got.Err)
		for _, record := range got.Records {
			values[record.Offset] = strings.TrimSpace(string(record.Value))
		}
		if next == offset {
			return values
		}
		offset = next
	}
}

// contents is every file under a folder, by its relative path.
func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	kit.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(data)
		return err
	}))
	return files
}

func has(t *testing.T, text any, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(text), word) {
			t.Fatalf("there is no %q in: %v", word, text)
		}
	}
}
