//go:build unix && long

package foreign

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

// registryWith serves the schema "long" under an id of its own choosing.
func registryWith(k kafka, subject string, id int) (url string) {
	url = lab.New(k.T, lab.Options{SchemaRegistry: true}).RegistryURL()
	client, err := sr.NewClient(sr.URLs(url))
	kit.Must(k.T, err)
	kit.Must(k.T, client.SetMode(k.Ctx, sr.ModeImport)[0].Err)
	_, err = client.CreateSchemaWithIDAndVersion(k.Ctx, subject, sr.Schema{Schema: `"long"`}, id, 5)
	kit.Must(k.T, err)
	return url
}

// variedTopic has records of each awkward kind in partitions 0 and 1, and transactions in partition 2.
func variedTopic(k kafka) (topic string) {
	topic = k.topic(3, "retention.ms=86400000", "min.insync.replicas=1", "compression.type=producer")
	manual := kgo.RecordPartitioner(kgo.ManualPartitioner())
	records := []*kgo.Record{
		{Topic: topic, Key: []byte("old"), Value: []byte{0, 0, 0, 1, 0x2c, 14}, Timestamp: time.Now().Add(-50 * day)},
		{Topic: topic, Key: []byte("gone"), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte{0xff, 0}}, {Key: "h"}}},
		{Topic: topic, Key: []byte{}, Value: []byte{}},
	}
	for i := range 30_000 { // Several fetches, and several pages.
		records = append(records, &kgo.Record{Topic: topic, Partition: 1, Value: fmt.Appendf(nil, "%0100d", i)})
	}
	kit.Must(k.T, k.Client(manual, kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerLinger(time.Second)).
		ProduceSync(k.Ctx, records...).FirstErr())
	patient := kgo.TransactionTimeout(10 * time.Minute)
	first, stuck := k.Client(manual, patient, kgo.TransactionalID(topic+"-a")), k.Client(manual, patient, kgo.TransactionalID(topic+"-b"))
	for _, value := range []string{"abort", "commit", "open", "abort behind", "commit behind", "open too"} {
		client := first
		if value == "open" {
			client = stuck
		}
		kit.Must(k.T, client.BeginTransaction())
		kit.Must(k.T, client.ProduceSync(k.Ctx, &kgo.Record{Topic: topic, Partition: 2, Value: []byte(value)}).FirstErr())
		if !strings.HasPrefix(value, "open") {
			kit.Must(k.T, client.EndTransaction(k.Ctx, kgo.TransactionEndTry(strings.HasPrefix(value, "commit"))))
		}
	}
	return topic
}

func TestConsumeAndCloneGiveKafkasRecordsAsTheyAre(t *testing.T) {
	k := sharedKafka(t)
	topic := variedTopic(k)
	registry := registryWith(k, "some.Name", 300)

	k.says(k.as(reader, "consume", topic, "--partition=0", "--json"), `"key":"old","value":"\u0000\u0000\u0000\u0001,\u000e"`,
		`"key":"gone","value":null,"headers":[{"key":"h","value":{"base64":"/wA="}},{"key":"h","value":null}]`, `"key":"","value":""`)
	k.says(k.as(reader, "consume", topic, "--key=old", "--decode", "--json", "--schema-registry-url", registry), `"value":7,`, `"valueSchemaId":300`)
	k.says(k.as(reader, "consume", topic, "--partition=2", "-v"), "null abort (aborted) 2", "null commit 2", "null open (uncommitted)",
		"null abort behind (aborted)", "null commit behind 2", "null open too (uncommitted)")
	kit.Equal(t, "what is committed", k.as(reader, "consume", topic, "--partition=2", "--committed"), "commit\n")
	kit.Equal(t, "the last", k.as(reader, "consume", topic, "--partition=1", "--last=1"), fmt.Sprintf("%0100d\n", 29_999))
	kit.Equal(t, "the recent lines", strings.Count(k.as(reader, "consume", topic, "--since=1h", "--committed", "--by-time"), "\n"), 30_003)
	output, _ := k.run(k.sasl, k.file(login(reader)), "consume", "never-made")
	k.says(output, `there is no topic "never-made"`)

	dir := filepath.Join(t.TempDir(), "copy")
	k.says(k.as(reader, "clone", dir, "--topic", topic, "--last=100000", "--schema-registry-url", registry),
		"Copied 1 topic, 1 schema and 30,004 records", "Kafka 4.4")
	binary, err := cluster.Minikafka()
	kit.Must(t, err)
	inCopy := func(args ...string) string {
		cmd := exec.CommandContext(k.Ctx, binary, append([]string{"run", "--", binary}, args...)...)
		cmd.Dir = dir
		out, err := cmd.Output()
		kit.Must(t, err)
		return string(out)
	}
	offsets := regexp.MustCompile(`,"offset":\d+`) // Those of a copy count from 0.
	original := k.as(reader, "consume", topic, "--json", "--committed")
	kit.Equal(t, "the copy has the same records",
		offsets.ReplaceAllString(inCopy("consume", topic, "--json"), "") == offsets.ReplaceAllString(original, ""), true)
	k.says(inCopy("consume", topic, "--key=old", "--decode", "--json"), `"value":7,`, `"valueSchemaId":300`)
	k.says(inCopy("topic", "list", "--json"), `"partitions": 3`, `"retention.ms": "86400000"`, `"compression.type": "producer"`)
	kit.Equal(t, "the brokers' default is kept", regexp.MustCompile(`log.retention.hours +2400`).MatchString(inCopy("config")), true)
	kit.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(filepath.Join(dir, name)); regexp.MustCompile(`secret|reader|PRIVATE KEY`).Match(text) {
			t.Errorf("%s holds a credential", name)
		}
		return err
	}))
}

func TestAUserWhoMayNotReadIsToldSoAtOnce(t *testing.T) {
	k := sharedKafka(t)
	topic := k.topic(1)
	k.write(topic, 0, stretch{day, 0, 1, 10})
	kit.Must(t, allow(kadm.NewClient(k.Client()), narrow, kadm.NewACLs().Topics(topic).Operations(kadm.OpDescribe)))
	kit.Eventually(t, func() error { // Each broker learns of the ACL in its own time.
		output, _ := k.run(k.sasl, k.file(login(narrow)), "consume", topic, "--follow")
		if !strings.Contains(output, "lacks the permission Read on the topic "+topic) {
			return fmt.Errorf("consume said %q", output)
		}
		output, _ = k.run(k.sasl, k.file(login(narrow)), "clone", "copy", "--topic", topic, "--last=1")
		if !regexp.MustCompile(`(?s)0 records.*Read on them.*DescribeConfigs on the topic`).MatchString(output) {
			return fmt.Errorf("clone said %q", output)
		}
		return nil
	})
}
