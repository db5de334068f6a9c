//go:build unix

package admin

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// topicKey is a row of testdata/topic-configs.tsv.
type topicKey struct {
	name, kind, byDefault string
	synonyms              []string
}

// topicKeys leaves out the keys of tiered storage, share groups and replication quotas.
func topicKeys(t *testing.T) []topicKey {
	table, err := os.ReadFile("testdata/topic-configs.tsv")
	kit.Must(t, err)
	var keys []topicKey
	for _, line := range strings.Split(strings.TrimSuffix(string(table), "\n"), "\n")[1:] {
		f := strings.Split(line, "\t")
		optional := func(part string) bool { return strings.Contains(f[0], part) }
		if !slices.ContainsFunc([]string{"remote.", "local.", "deadletterqueue", "throttled"}, optional) {
			keys = append(keys, topicKey{f[0], f[1], f[2], strings.Fields(f[3])})
		}
	}
	return keys
}

// synonyms prints the layers under a config, strongest first.
func synonyms(c config) string {
	var layers []string
	for _, s := range c.ConfigSynonyms {
		layers = append(layers, fmt.Sprintf("%v:%s=%s", s.Source, s.Name, text(s.Value)))
	}
	return strings.Join(layers, " ")
}

func TestANewTopicReportsEveryKeyWithKafkasTypeAndDefault(t *testing.T) {
	e := kit.Shared(t)
	configs := describe(e, topicNamed(e.Topic(1, 1)))
	for _, key := range topicKeys(t) {
		if key.name == "file.delete.delay.ms" { // This package's broker sets it.
			continue
		}
		c, ok := configs[key.name]
		if !ok {
			t.Errorf("%s is missing", key.name)
			continue
		}
		kit.Equal(t, key.name, text(c.Value), key.byDefault)
		kit.Equal(t, key.name+" type", c.ConfigType.String(), key.kind)
		kit.Equal(t, key.name+" is read-only or sensitive", c.ReadOnly || c.IsSensitive, false)
		// Kafka gives a new cluster a cluster-wide min.insync.replicas.
		if key.name != "min.insync.replicas" || c.Source != fromCluster {
			kit.Equal(t, key.name+" source", c.Source, builtIn)
		}
	}
}

func TestEveryKeyCanBeSetOnATopicAndIsAnOverrideEvenAtItsDefault(t *testing.T) {
	e := kit.Shared(t)
	var settings []string
	for _, key := range topicKeys(t) {
		settings = append(settings, key.name+"="+key.byDefault)
	}
	awaitOverrides(e, e.Topic(1, 1, settings...), settings...)
}

func TestABrokerReportsItsSettingsWithSourceTypeAndReadOnlyFlag(t *testing.T) {
	e := kit.Shared(t)
	configs := describe(e, thisBroker)
	for key, want := range map[string]string{
		"node.id":                           "1 STATIC_BROKER_CONFIG INT read-only",
		"num.partitions":                    "3 STATIC_BROKER_CONFIG INT read-only",
		"auto.create.topics.enable":         "false STATIC_BROKER_CONFIG BOOLEAN read-only",
		"default.replication.factor":        "1 DEFAULT_CONFIG INT read-only",
		"log.cleanup.policy":                "delete DEFAULT_CONFIG LIST",
		"log.retention.ms":                  "<null> DEFAULT_CONFIG LONG",
		"log.retention.minutes":             "<null> DEFAULT_CONFIG INT read-only",
		"log.retention.hours":               "168 DEFAULT_CONFIG INT read-only",
		"log.retention.bytes":               "-1 DEFAULT_CONFIG LONG",
		"log.segment.bytes":                 "1073741824 DEFAULT_CONFIG INT",
		"log.roll.ms":                       "<null> DEFAULT_CONFIG LONG",
		"log.roll.hours":                    "168 DEFAULT_CONFIG INT read-only",
		"log.cleaner.enable":                "true DEFAULT_CONFIG BOOLEAN read-only",
		"log.cleaner.min.compaction.lag.ms": "0 DEFAULT_CONFIG LONG",
		"log.flush.interval.messages":       "9223372036854775807 DEFAULT_CONFIG LONG",
		"log.flush.interval.ms":             "<null> DEFAULT_CONFIG LONG",
		"message.max.bytes":                 "1048588 DEFAULT_CONFIG INT",
	} {
		c := configs[key]
		got := fmt.Sprint(text(c.Value), " ", c.Source, " ", c.ConfigType)
		if c.ReadOnly {
			got += " read-only"
		}
		kit.Equal(t, key, got, want)
	}
}

func TestDescribeConfigsReturnsOnlyTheKeysAndSynonymsAskedFor(t *testing.T) {
	e := kit.Shared(t)
	topic := topicNamed(e.Topic(1, 1, "retention.bytes=5000000"))
	configs := describe(e, topic, "retention.bytes", "no.such.key", "cleanup.policy")
	kit.Equal(t, "keys", fmt.Sprint(slices.Sorted(maps.Keys(configs))), "[cleanup.policy retention.bytes]")
	kit.Equal(t, "synonyms", synonyms(configs["retention.bytes"]),
		"DYNAMIC_TOPIC_CONFIG:retention.bytes=5000000 DEFAULT_CONFIG:log.retention.bytes=-1")

	req := describeRequest(topic, "retention.bytes")
	req.IncludeSynonyms = false
	plain := kit.Do[*kmsg.DescribeConfigsResponse](e, 1, req).Resources[0].Configs
	if len(plain) != 1 || len(plain[0].ConfigSynonyms) != 0 {
		t.Errorf("got %+v, want one key with no synonyms", plain)
	}
}

func TestDescribeConfigsAnswersEachResourceOnItsOwn(t *testing.T) {
	e := kit.Shared(t)
	want := map[resource]*kerr.Error{
		topicNamed(e.Topic(1, 1)):            nil,
		topicNamed(e.Name()):                 kerr.UnknownTopicOrPartition,
		thisBroker:                           nil,
		clusterDefault:                       nil,
		{kmsg.ConfigResourceTypeBroker, "x"}: kerr.InvalidRequest,
	}
	req := &kmsg.DescribeConfigsRequest{Version: 4}
	for r := range want {
		req.Resources = append(req.Resources, describeRequest(r).Resources...)
	}
	resp := kit.Do[*kmsg.DescribeConfigsResponse](e, 1, req)
	kit.Equal(t, "resources", len(resp.Resources), len(want))
	for _, r := range resp.Resources {
		kit.Code(t, fmt.Sprintf("%v %q", r.ResourceType, r.ResourceName), r.ErrorCode, want[resource{r.ResourceType, r.ResourceName}])
	}
}

func TestTheClusterDefaultListsOnlyWhatWasSetOnIt(t *testing.T) {
	e := kit.Shared(t)
	borrow(e, thisBroker, "log.roll.ms=86400000")
	borrow(e, clusterDefault, "log.retention.ms=86400000")
	awaitConfig(e, clusterDefault, "log.retention.ms", "86400000", fromCluster)
	configs := describe(e, clusterDefault)
	delete(configs, "min.insync.replicas") // Kafka sets this one itself.
	kit.Equal(t, "keys", fmt.Sprint(slices.Sorted(maps.Keys(configs))), "[log.retention.ms]")
}
