package clone

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func optionsFor(f labtest.Fixture) Options {
	return Options{
		Dir: filepath.Join(f.T.TempDir(), "copy"), Brokers: 1, Log: io.Discard,
		Source: foreign.Flags{BootstrapServer: f.Addrs()[0], SchemaRegistryURL: f.RegistryURL()},
	}
}

// started returns the running copy, and the notes.
func started(f labtest.Fixture, o Options) (labtest.Fixture, string) {
	f.T.Helper()
	result, err := Run(f.Ctx, o)
	f.Must(err)
	return labtest.Open(f.T, lab.Options{Project: o.Dir}), strings.Join(result.Notes, "\n")
}

func contents(f labtest.Fixture, topic string) (records []api.Record) {
	for r, err := range f.Consume(f.Ctx, topic, lab.Selection{Committed: true}) {
		f.Must(err)
		r.Offset = 0
		records = append(records, r)
	}
	return records
}

func has(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("there is no %q in:\n%s", word, text)
		}
	}
}

func topicsOf(f labtest.Fixture) (topics []string) {
	for _, t := range f.Topics() {
		topics = append(topics, fmt.Sprintf("%s:%d:%d:%v", t.Name, t.Partitions, t.ReplicationFactor, t.Configs))
	}
	return topics
}

func TestTopicsAndSettingsAreFittedToTheCopy(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3, Settings: map[string]string{
		"auto.create.topics.enable": "false", "log.retention.hours": "1", "min.insync.replicas": "3",
		"default.replication.factor": "3", "ssl.key.password": "s3cret", "broker.rack": "r1",
	}}, "a.b:4:3:cleanup.policy=compact,delete:min.insync.replicas=3:flush.ms=5:leader.replication.throttled.replicas=0:3",
		"true:1:1", "__tool", "_mine:1:2")
	o := optionsFor(f)
	o.Brokers = 2
	copied, notes := started(f, o)
	labtest.Same(t, "the topics", topicsOf(copied), []string{
		"_mine:1:2:map[]", "a.b:4:2:map[cleanup.policy:compact,delete min.insync.replicas:2]", "true:1:1:map[min.insync.replicas:1]",
	})
	has(t, notes, "flush.ms, leader.replication.throttled.replicas", "__tool", "lowered to fit 2 brokers")
	text, err := os.ReadFile(filepath.Join(o.Dir, "minikafka.toml"))
	f.Must(err)
	has(t, string(text), `[settings]
"auto.create.topics.enable" = false
"default.replication.factor" = 2
"log.retention.hours" = 1
"min.insync.replicas" = 2

`)
	entries, _ := os.ReadDir(o.Dir)
	labtest.Same(t, "the number of files", len(entries), 1)
}

func TestTheSettingsOfAnOldOrAManagedClusterAreTakenAsFarAsTheyAreKnown(t *testing.T) {
	own, inherited := kmsg.ConfigSourceDynamicTopicConfig, kmsg.ConfigSourceStaticBrokerConfig
	c := &cloner{notes: map[string][]string{}}
	copied := &topic{Topic: api.Topic{ReplicationFactor: 1, Configs: map[string]string{}}}
	c.takeTopicSettings(copied, descriptionOf(kmsg.DescribeConfigsResponseResource{Configs: []kmsg.DescribeConfigsResponseResourceConfig{
		{Name: "vendor.token", Value: new("s3cret"), Source: own},
		{Name: "vendor.default", Value: new("1"), Source: inherited},
		{Name: "segment.ms", Value: new("5"), Source: inherited, IsSensitive: true},
		{Name: "remote.storage.enable", Value: new("true"), Source: own},
		{Name: "segment.bytes", Value: new("100"), Source: own},
		{Name: "retention.ms", Value: new("1000"), Source: inherited},
		{Name: "retention.bytes", Value: new("-1"), Source: inherited},
		{Name: "message.timestamp.difference.max.ms", Value: new("7"), Source: own},
	}}), valuesOf(config.Defaults().DescribeTopic(nil)))
	labtest.Same(t, "the settings", copied.Configs, map[string]string{
		"retention.ms": "1000", "message.timestamp.before.max.ms": "7", "message.timestamp.after.max.ms": "7",
	})
	labtest.Same(t, "the notes", c.allNotes(), []string{leftOut + ": remote.storage.enable, vendor.token.", refused + ": segment.bytes."})
}

func TestEachReleaseIsRecognised(t *testing.T) {
	t.Parallel()
	for _, release := range config.Releases() {
		f := labtest.Open(t, lab.Options{KafkaVersion: string(release)})
		result, err := Run(f.Ctx, optionsFor(f))
		f.Must(err)
		if result.Release != release {
			t.Errorf("%s is taken for %s", release, result.Release)
		}
	}
}

func TestRecordsKeepTheirBytesAndOutliveRetention(t *testing.T) {
	names := []string{".hidden", "nul.x", "x.schema", strings.Repeat("n", 249)}
	f := labtest.Start(t, lab.Options{}, append(names, "orders:3:1:retention.ms=1000:max.message.bytes=1000:minikafka.hold=true", "connect")...)
	for _, name := range names {
		f.Put(name, "k="+name)
	}
	old := time.Now().Add(-400 * labtest.Day)
	f.Must(f.Client(kgo.ProducerBatchCompression(kgo.ZstdCompression())).ProduceSync(f.Ctx,
		&kgo.Record{Topic: "orders", Partition: 2, Key: []byte{}, Value: []byte(`{"a": 1}`), Timestamp: old},
		&kgo.Record{Topic: "orders", Partition: 2, Key: []byte{0xff}, Headers: []kgo.RecordHeader{{Key: "h", Value: []byte{0, 0xfe}}, {Key: "h"}}},
		&kgo.Record{Topic: "orders", Value: make([]byte, 50_000), Timestamp: old},
	).FirstErr())
	aborting := f.Client(kgo.TransactionalID("a"))
	f.Must(aborting.BeginTransaction())
	f.Must(f.Send(aborting, "orders", "aborted"))
	f.Must(aborting.EndTransaction(f.Ctx, kgo.TryAbort))
	f.Must(f.AlterTopic(f.Ctx, "orders", lab.TopicChange{Set: map[string]string{"message.timestamp.before.max.ms": "1000"}}))
	f.Put("connect", `connector-db={"properties":{"password":"s3cret"}}`, `commit-db={"tasks":1}`)
	f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "connect", lab.Record{Value: lab.Bytes("no key")})))
	f.Must(f.AlterTopic(f.Ctx, "connect", lab.TopicChange{Set: map[string]string{"cleanup.policy": "compact", config.HoldKey: "true"}}))

	o := optionsFor(f)
	o.Last = 10
	copied, notes := started(f, o)
	copied.Skip(30 * labtest.Day)
	for _, name := range append(names, "orders") {
		labtest.Same(t, name, contents(copied, name), contents(f, name))
	}
	labtest.Same(t, "the number of orders", len(contents(copied, "orders")), 3)
	labtest.Same(t, "connect", contents(copied, "connect"), contents(f, "connect")[1:2])
	has(t, notes, "max.message.bytes is raised", "before.max.ms is raised", "hold passwords", "without a key")
	has(t, strings.Join(topicsOf(copied), "\n"), "minikafka.hold:true retention.ms:1000")

	o = optionsFor(f)
	o.Since, o.Patterns = time.Hour, []string{"ord*"}
	copied, _ = started(f, o)
	labtest.Same(t, "the recent ones", contents(copied, "orders"), contents(f, "orders")[2:])
	labtest.Same(t, "the number of topics", len(copied.Topics()), 1)
}

func TestRecordsThatAreHeldBackOrStampedAnewAreNamed(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders", "plain", "stamped:1:1:message.timestamp.type=LogAppendTime")
	open := f.Client(kgo.TransactionalID("a"))
	f.Must(open.BeginTransaction())
	f.Must(f.Send(open, "orders", "open"))
	for _, topic := range []string{"orders", "plain", "stamped"} {
		f.Put(topic, "k=v")
	}
	o := optionsFor(f)
	o.Since = time.Hour
	_, notes := started(f, o)
	has(t, notes, "an open transaction are left out of: orders.", "they are loaded, in: stamped.")
}

func TestNamesThatDifferInCaseGetFilesThatDifferInMore(t *testing.T) {
	got := fileNames([]*topic{{Topic: api.Topic{Name: "Ab"}}, {Topic: api.Topic{Name: "ab"}}, {Topic: api.Topic{Name: "Cone"}}})
	labtest.Same(t, "the names", got, map[string]string{"Ab": "%41b.jsonl", "ab": "ab.jsonl", "Cone": "Cone.jsonl"})
}

func callRegistry(f labtest.Fixture, request, body string) string {
	f.T.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(f.Ctx, method, f.RegistryURL()+path, strings.NewReader(body))
	f.Must(err)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	f.Must(err)
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		f.T.Fatalf("%s: %s", request, answer)
	}
	return string(answer)
}

func TestSchemasKeepTheirIDsVersionsReferencesAndDeletions(t *testing.T) {
	f := labtest.Start(t, lab.Options{SchemaRegistry: true}, "orders", "orders-eu")
	for _, call := range [][2]string{
		{"PUT /mode", `{"mode": "IMPORT"}`},
		{"POST /subjects/shop%2Ftea/versions", `{"id": 900, "version": 4, "schema": "{\"type\":\"enum\",\"name\":\"Tea\",\"symbols\":[\"A\"]}"}`},
		{"POST /subjects/orders-value/versions", `{"id": 7, "version": 1, "schema": "\"int\""}`},
		{"POST /subjects/orders-value/versions", `{"id": 100041, "version": 3, "schema": "[\"Tea\"]",
			"references": [{"name": "Tea", "subject": "shop/tea", "version": 4}], "metadata": {"properties": {"owner": "a  b"}}}`},
		{"POST /subjects/orders-eu-value/versions", `{"id": 7, "version": 1, "schema": "\"int\""}`},
		{"POST /subjects/:.eu:other/versions", `{"id": 7, "version": 1, "schema": "\"long\""}`},
		{"POST /subjects/com.shop.Named/versions", `{"id": 50, "version": 1, "schemaType": "JSON", "schema": "{}"}`},
		{"PUT /mode", `{"mode": "READWRITE"}`},
		{"DELETE /subjects/orders-value/versions/1"},
		{"PUT /config/orders-value", `{"compatibility": "NONE"}`},
		{"PUT /config", `{"compatibility": "FULL"}`},
	} {
		callRegistry(f, call[0], call[1])
	}
	f.Put("orders", "k=\x00\x00\x00\x00\x32{}")
	copied, _ := started(f, optionsFor(f))
	f.Must(copied.Reset(f.Ctx))
	for _, request := range []string{"GET /schemas?deleted=true&subjectPrefix=:*:", "GET /config", "GET /config/orders-value"} {
		labtest.Same(t, request, callRegistry(copied, request, ""), callRegistry(f, request, ""))
	}
	has(t, callRegistry(copied, "POST /subjects/new/versions", `{"schema": "\"string\""}`), "100042")

	o := optionsFor(f)
	o.Patterns, o.Last = []string{"orders"}, 1
	copied, _ = started(f, o)
	has(t, callRegistry(copied, "GET /subjects", ""), `["com.shop.Named","orders-value","shop/tea"]`)
}

func TestWhatTheUserMayNotSeeIsNamedWithThePermission(t *testing.T) {
	f := labtest.Start(t, lab.Options{Settings: map[string]string{
		"authorizer.class.name":          "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"allow.everyone.if.no.acl.found": "true", "log.retention.ms": "5000000",
	}}, "open", "closed")
	f.Put("closed", "k=v")
	f.Must(labtest.ErrorOf(f.Admin().CreateACLs(f.Ctx,
		kadm.NewACLs().Allow("User:ANONYMOUS").Topics("closed").Clusters().Operations(kadm.OpDescribe).ResourcePatternType(kadm.ACLPatternLiteral))))
	o := optionsFor(f)
	o.Last = 1
	copied, notes := started(f, o)
	has(t, notes, "DescribeConfigs on the cluster", "DescribeConfigs on the topic: closed", "Read on them: closed")
	labtest.Same(t, "the topics", topicsOf(copied), []string{"closed:1:1:map[]", "open:1:1:map[retention.ms:5000000]"})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAFolderIsLeftAsItWasUnlessTheCopyIsWhole(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	f.Put("orders", "k=v")
	o := optionsFor(f)
	o.Last, o.Patterns = 1, []string{"order"}
	nested := o
	nested.Dir = filepath.Join(o.Dir, "a", "b")
	has(t, fmt.Sprint(labtest.ErrorOf(Run(f.Ctx, nested))), "matches no topic")
	f.Must(os.Mkdir(o.Dir, 0o700)) // It has not been left behind.
	f.Must(os.WriteFile(filepath.Join(o.Dir, "README"), nil, 0o600))
	nested.Dir = filepath.Join(o.Dir, "README")
	has(t, fmt.Sprint(labtest.ErrorOf(Run(f.Ctx, nested))), "is a file")
	holds := func(want ...string) {
		t.Helper()
		entries, _ := os.ReadDir(o.Dir)
		if !slices.EqualFunc(entries, want, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
			t.Fatalf("the folder holds %v, want %v", entries, want)
		}
	}

	ctx, interrupt := context.WithCancel(f.Ctx)
	defer interrupt()
	o.Patterns, o.Log = nil, writerFunc(func(line []byte) (int, error) {
		if strings.HasPrefix(string(line), "copied") {
			interrupt()
		}
		return len(line), nil
	})
	f.Fails(labtest.ErrorOf(Run(ctx, o)), context.Canceled)
	holds("README")
	f.Must(labtest.ErrorOf(Run(f.Ctx, o)))
	holds("README", "fixtures", "minikafka.toml")
	f.Must(os.Remove(filepath.Join(o.Dir, "minikafka.toml")))
	has(t, fmt.Sprint(labtest.ErrorOf(Run(f.Ctx, o))), "fixtures", "overwrites nothing")
}
