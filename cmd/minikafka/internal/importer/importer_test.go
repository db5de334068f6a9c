package importer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}

func start(t *testing.T, o lab.Options, opts ...kgo.Opt) (*lab.Cluster, *kgo.Client) {
	t.Helper()
	o.Logger = slog.New(slog.DiscardHandler)
	c := lab.New(t, o)
	client := must(kgo.NewClient(append(opts, kgo.SeedBrokers(c.Addrs()...))...))
	t.Cleanup(client.Close)
	return c, client
}

// writeSource leaves the segments that each end with a record, and begin with the marker of the one before.
func writeSource(t *testing.T, brokers int) string {
	t.Helper()
	ctx, dir := t.Context(), t.TempDir()
	c, client := start(t, lab.Options{
		Dir: dir, Brokers: brokers,
		Topics:   []lab.Topic{{Name: "orders", Partitions: 3, Configs: map[string]string{"retention.ms": "3600000"}}},
		Settings: map[string]string{"offsets.topic.num.partitions": "7", "default.replication.factor": fmt.Sprint(brokers)},
	}, kgo.TransactionalID("writer"), kgo.DefaultProduceTopic("orders"), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for _, value := range []string{"first", "aborted", "committed"} {
		check(client.BeginTransaction())
		check(client.ProduceSync(ctx, kgo.StringRecord(value)).FirstErr())
		must(c.Roll(ctx, "orders"))
		check(client.EndTransaction(ctx, value != "aborted"))
	}
	offsets := kadm.Offsets{"orders": {0: {Topic: "orders", At: 2, LeaderEpoch: -1}}}
	check(kadm.NewClient(client).CommitAllOffsets(ctx, "readers", offsets))
	check(c.Close())
	return dir
}

func importInto(ctx context.Context, dir string, sources ...string) (warnings string, _ error) {
	var text strings.Builder
	logger := slog.New(slog.NewTextHandler(&text, &slog.HandlerOptions{Level: slog.LevelWarn}))
	_, err := Run(ctx, Options{Sources: sources, Dir: dir, NodeID: 1, Logger: logger, Progress: func(_, _ int64) {}})
	return text.String(), err
}

// served starts an imported folder, lets years pass, writes, and returns what a read_committed consumer gets.
func served(t *testing.T, dir string) (values []string, _ *kadm.Client) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	c, client := start(t, lab.Options{Dir: dir}, kgo.ConsumeTopics("orders"), kgo.DefaultProduceTopic("orders"),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(c.Advance(ctx, 1000*24*time.Hour))
	check(client.ProduceSync(ctx, kgo.StringRecord("new")).FirstErr())
	for len(values) == 0 || !strings.HasSuffix(values[len(values)-1], "new") {
		fetches := client.PollFetches(ctx)
		check(fetches.Err())
		for _, r := range fetches.Records() {
			values = append(values, fmt.Sprintf("%d:%s", r.Offset, r.Value))
		}
	}
	return values, kadm.NewClient(client)
}

func TestRecordsAndOffsetsArriveAndNeverExpire(t *testing.T) {
	for _, brokers := range []int{1, 3} {
		source, dir := writeSource(t, brokers), t.TempDir()
		if brokers == 1 {
			check(os.RemoveAll(filepath.Join(source, "__cluster_metadata-raft")))
		}
		equal(t, "warnings", must(importInto(t.Context(), dir, source)), "")
		values, admin := served(t, dir)
		equal(t, "records", values, "[0:first 4:committed 6:new]")
		equal(t, "offset", must(admin.FetchOffsets(t.Context(), "readers"))["orders"][0].At, "2")
		// Only the Raft log knows of the partitions that were never written to.
		equal(t, "partitions", len(must(admin.ListTopics(t.Context()))["orders"].Partitions), fmt.Sprint(brokers))
	}
}

func TestALostSegmentIsNamedAndItsAbortStillHolds(t *testing.T) {
	source, dir := writeSource(t, 1), t.TempDir()
	check(os.Truncate(filepath.Join(source, "orders-0", "00000000000000000003.log"), 0))
	check(os.Remove(filepath.Join(source, "orders-0", "partition.metadata")))
	warnings := must(importInto(t.Context(), dir, source))
	equal(t, warnings, strings.Contains(warnings, "offsets 3 to 4 are lost"), "true")
	values, _ := served(t, dir)
	equal(t, "records", values, "[0:first 6:new]")
}

func TestATransactionWhoseOutcomeIsLostDoesNotReadAsCommitted(t *testing.T) {
	source, dir := writeSource(t, 1), t.TempDir()
	c, client := start(t, lab.Options{Dir: source}, kgo.TransactionalID("second"), kgo.DefaultProduceTopic("orders"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for _, value := range []string{"undecided", "later"} {
		check(client.BeginTransaction())
		check(client.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
		must(c.Roll(t.Context(), "orders"))
		check(client.EndTransaction(t.Context(), value == "later"))
		must(c.Roll(t.Context(), "orders"))
	}
	check(c.Close())
	for _, path := range must(filepath.Glob(filepath.Join(source, "orders-0", "00000000000000000007.*"))) {
		check(os.Remove(path))
	}
	must(importInto(t.Context(), dir, source))
	values, _ := served(t, dir)
	equal(t, "records", values, "[0:first 4:committed 8:later 10:new]")
}

func TestARefusedOrInterruptedImportLeavesNothing(t *testing.T) {
	source, dir := writeSource(t, 1), t.TempDir()
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := importInto(stopped, dir, source)
	equal(t, "interrupted", errors.Is(err, context.Canceled), "true")
	refused := func(want, dir, source string) {
		t.Helper()
		_, err := importInto(t.Context(), dir, source)
		equal(t, fmt.Sprint(err), strings.Contains(fmt.Sprint(err), want), "true")
	}
	refused("found no partition folders", dir, t.TempDir())
	refused("is not empty", source, source)
	refused("must not change", filepath.Join(source, "new"), source)
	start(t, lab.Options{Dir: source})
	refused("in use by a running broker", dir, source)
	equal(t, "left behind", must(os.ReadDir(dir)), "[]")
}

func TestTheCountOfAnInternalTopicIsOneThatFindsEveryGroup(t *testing.T) {
	for _, count := range []int32{1, 7, 50, 200} {
		p, seen := placement{}, int32(0)
		for i := range 20 {
			group := fmt.Sprint("group-", i*i)
			p[group] = metadata.PartitionFor(group, count)
			seen = max(seen, p[group]+1)
		}
		equal(t, "partitions", p.partitions(seen), fmt.Sprint(count))
	}
}
