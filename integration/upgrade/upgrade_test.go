//go:build unix

// Package upgrade holds a data folder of each format version, as the minikafka of that time left it when it was killed.
// Every later version must open them all whole. Never change one; add the next with -write=N.
// The same holds for the archives of minikafka snapshot, with -write-snapshot=N.
package upgrade

import (
	"archive/zip"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

var write = flag.Int("write", 0, "write the data folder of this format version")

// The records get no younger, so nothing here may expire.
var settings = map[string]string{
	"log.retention.ms": "-1", "offsets.retention.minutes": "2147483647",
	"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "1",
}

func client(t *testing.T, c *lab.Cluster, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	cl, err := kgo.NewClient(append(opts, kgo.SeedBrokers(c.Addrs()...))...)
	kit.Must(t, err)
	t.Cleanup(cl.Close)
	return cl
}

func TestEveryFormatOpensWhole(t *testing.T) {
	if *write > 0 {
		writeFolder(t, fmt.Sprintf("testdata/format-%d.zip", *write))
	}
	archives, err := filepath.Glob("testdata/format-*.zip")
	if err != nil || len(archives) == 0 {
		t.Fatal("found no data folders: ", err)
	}
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) {
			c := lab.New(t, lab.Options{Dir: unzip(t, path), Settings: settings})
			checkFolder(t, c)
			kit.Equal(t, "has the quota", hasQuota(t, c), !strings.Contains(path, "format-1"))
		})
	}
}

func TestTheFirstQuotaRaisesAFolderToFormat2(t *testing.T) {
	dir := unzip(t, "testdata/format-1.zip")
	format := func() string {
		meta, err := os.ReadFile(filepath.Join(dir, "meta.properties"))
		kit.Must(t, err)
		return regexp.MustCompile(`minikafka.format.version=(.*)`).FindStringSubmatch(string(meta))[1]
	}
	t.Run("before a restart", func(t *testing.T) {
		c := lab.New(t, lab.Options{Dir: dir, Settings: settings})
		kit.Equal(t, "format without a quota", format(), "1")
		setQuota(t, c)
		kit.Must(t, c.Node(1).WithController().Kill(t.Context()))
	})
	c := lab.New(t, lab.Options{Dir: dir, Settings: settings})
	kit.Equal(t, "format", format(), "2")
	kit.Equal(t, "has the quota", hasQuota(t, c), true)
	checkFolder(t, c)
}

func setQuota(t *testing.T, c *lab.Cluster) {
	t.Helper()
	_, err := kadm.NewClient(client(t, c)).AlterClientQuotas(t.Context(), []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "user", Name: new("a&b")}, {Type: "client-id"}},
		Ops:    []kadm.AlterClientQuotaOp{{Key: "producer_byte_rate", Value: 1024}},
	}})
	kit.Must(t, err)
}

func hasQuota(t *testing.T, c *lab.Cluster) bool {
	t.Helper()
	found, err := kadm.NewClient(client(t, c)).DescribeClientQuotas(t.Context(), false,
		[]kadm.DescribeClientQuotaComponent{{Type: "user", MatchName: new("a&b")}})
	kit.Must(t, err)
	return len(found) == 1 && len(found[0].Entity) == 2 && found[0].Values[0].Value == 1024
}

func unzip(t *testing.T, path string) (dir string) {
	t.Helper()
	archive, err := zip.OpenReader(path)
	kit.Must(t, err)
	defer archive.Close()
	dir = t.TempDir()
	kit.Must(t, os.CopyFS(dir, archive))
	return dir
}

func checkFolder(t *testing.T, c *lab.Cluster) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	kit.Equal(t, "skipped time", c.Skipped(), time.Hour)
	kit.Equal(t, "topics", fmt.Sprint(c.Topics()[2:]), "[{orders 1 1 map[segment.bytes:1024]} {users 1 1 map[cleanup.policy:compact]}]")

	consumer := client(t, c, kgo.ConsumeTopics("orders", "users"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	got := map[string]string{}
	for n := 0; n < 5; {
		fetches := consumer.PollFetches(ctx)
		kit.Must(t, fetches.Err())
		for _, r := range fetches.Records() {
			got[r.Topic] += fmt.Sprintf("%d:%s=%.9s ", r.Offset, r.Key, r.Value)
			n++
		}
	}
	kit.Equal(t, "orders", got["orders"], "1:=second    2:=third     5:=committed ")
	kit.Equal(t, "users", got["users"], "1:b=1 2:a=2 ")

	admin := kadm.NewClient(client(t, c))
	offsets, err := admin.FetchOffsets(ctx, "readers")
	kit.Must(t, err)
	kit.Equal(t, "committed offset", offsets["orders"][0].At, 2)
	transactions, err := admin.DescribeTransactions(ctx, "writer")
	kit.Must(t, err)
	kit.Equal(t, "transaction", transactions["writer"].State, "CompleteCommit")
	written, err := c.Produce(ctx, "orders", lab.Record{})
	kit.Must(t, err)
	kit.Equal(t, "next offset", written[0].BaseOffset, 7)
}

func writeFolder(t *testing.T, path string) {
	t.Helper()
	ctx, dir := t.Context(), t.TempDir()
	c := lab.New(t, lab.Options{Dir: dir, Settings: settings, Topics: []lab.Topic{
		{Name: "orders", Configs: map[string]string{"segment.bytes": "1024"}},
		{Name: "users", Configs: map[string]string{"cleanup.policy": "compact"}},
	}})
	done := func(_ any, err error) { kit.Must(t, err) }
	for _, value := range []string{"first", "second", "third"} {
		done(c.Produce(ctx, "orders", lab.Record{Value: fmt.Appendf(nil, "%-400s", value)}))
	}
	for _, pair := range []string{"a1", "b1", "a2"} {
		done(c.Produce(ctx, "users", lab.Record{Key: lab.Bytes(pair[:1]), Value: lab.Bytes(pair[1:])}))
	}
	done(c.Compact(ctx, "users"))
	producer := client(t, c, kgo.TransactionalID("writer"), kgo.DefaultProduceTopic("orders"))
	for _, value := range []string{"aborted", "committed"} {
		kit.Must(t, producer.BeginTransaction())
		kit.Must(t, producer.ProduceSync(ctx, kgo.StringRecord(value)).FirstErr())
		kit.Must(t, producer.EndTransaction(ctx, value == "committed"))
	}
	admin := kadm.NewClient(client(t, c))
	done(admin.CommitOffsets(ctx, "readers", kadm.Offsets{"orders": {0: {Topic: "orders", At: 2, LeaderEpoch: -1}}}))
	done(admin.DeleteRecords(ctx, kadm.Offsets{"orders": {0: {Topic: "orders", At: 1}}}))
	setQuota(t, c)
	done(c.Advance(ctx, time.Hour))
	kit.Must(t, c.Node(1).WithController().Kill(ctx))

	file, err := os.Create(path)
	kit.Must(t, err)
	archive := zip.NewWriter(file)
	kit.Must(t, archive.AddFS(os.DirFS(dir)))
	kit.Must(t, archive.Close())
	kit.Must(t, file.Close())
}
