package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// settings reads "a=1 b=2".
func settings(text string) map[string]string {
	values := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		values[key] = value
	}
	return values
}

func find(entries []Entry, key string) Entry {
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Key == key }); i >= 0 {
		return entries[i]
	}
	return Entry{}
}

func TestEachLayerBeatsThoseBelowIt(t *testing.T) {
	for _, c := range []struct{ topic, broker, cluster, static, want string }{
		{"retention.ms=1", "log.retention.ms=2", "log.retention.ms=3", "log.retention.ms=4", "1ms topic retention.ms=1"},
		{"", "log.retention.ms=2", "log.retention.ms=3", "log.retention.ms=4", "2ms broker log.retention.ms=2"},
		{"", "", "log.retention.ms=3", "log.retention.ms=4", "3ms cluster log.retention.ms=3"},
		{"", "", "", "log.retention.ms=4 log.retention.minutes=5", "4ms static log.retention.ms=4"},
		{"", "", "", "log.retention.hours=6 log.retention.minutes=5", "5m0s static log.retention.minutes=5"},
		{"", "", "", "log.retention.hours=-7", "-1ms static log.retention.hours=-7"},
		{"", "", "", "", "168h0m0s default retention.ms=604800000"},
	} {
		static, err := New(settings(c.static))
		must(t, err)
		topic := static.Layers(settings(c.cluster), settings(c.broker)).Topic(settings(c.topic))
		s := topic.Setting("retention.ms")
		equal(t, "retention", fmt.Sprint(topic.Retention, s.Source, s), c.want)
	}
}

func TestTimesBeyondADurationBecomeForever(t *testing.T) {
	topic := Defaults().Topic(settings("retention.ms=9223372036855 segment.ms=9223372036854"))
	equal(t, "retention", topic.Retention, Forever)
	equal(t, "flush", topic.FlushInterval, Forever)
	equal(t, "segment", topic.SegmentAge, 9223372036854*time.Millisecond)
}

func TestDescribePrintsValuesAsKafkaDoes(t *testing.T) {
	static, err := New(settings("log.roll.hours=2 ssl.key.password=hunter2 broker.id=5"))
	must(t, err)
	layers := static.Layers(settings("my.plugin.key=hunter2 log.cleaner.io.max.bytes.per.second=20000000"), nil)
	topic := layers.DescribeTopic(map[string]string{
		"cleanup.policy": "compact, delete,compact", "preallocate": " TRUE", "min.cleanable.dirty.ratio": "1",
	})
	for key, want := range map[string]string{
		"cleanup.policy":            "compact,delete [cleanup.policy=compact,delete log.cleanup.policy=delete]",
		"preallocate":               "true [preallocate=true log.preallocate=false]",
		"min.cleanable.dirty.ratio": "1.0 [min.cleanable.dirty.ratio=1.0 log.cleaner.min.cleanable.ratio=0.5]",
		"segment.ms":                "7200000 [log.roll.hours=2]",
		"retention.ms":              "604800000 []",
	} {
		e := find(topic, key)
		equal(t, key, fmt.Sprint(e.Value, " ", e.Synonyms), want)
	}
	equal(t, "an internal key is listed", find(topic, "internal.segment.bytes").Key, "")

	broker := layers.DescribeBroker()
	equal(t, "a secret is shown", strings.Contains(fmt.Sprint(broker, layers.DescribeCluster()), "hunter2"), false)
	equal(t, "node.id", find(broker, "node.id").Value, "5")
	equal(t, "a large double", find(broker, "log.cleaner.io.max.bytes.per.second").Value, "2.0E7")
	equal(t, "log.roll.ms is null", find(broker, "log.roll.ms").Null, true)
}

func TestApplyEditsACopy(t *testing.T) {
	before := settings("retention.ms=1 flush.ms=2")
	after, err := Apply(ScopeTopic, before, []Edit{
		{OpDelete, "retention.ms", ""}, {OpSet, "segment.ms", "3"}, {OpAppend, "cleanup.policy", "compact,delete"},
		{OpAppend, "leader.replication.throttled.replicas", "0:1,1:1"},
		{OpSubtract, "leader.replication.throttled.replicas", "0:1"},
	})
	must(t, err)
	equal(t, "after", fmt.Sprint(after),
		"map[cleanup.policy:delete,compact flush.ms:2 leader.replication.throttled.replicas:1:1 segment.ms:3]")
	equal(t, "before", fmt.Sprint(before), "map[flush.ms:2 retention.ms:1]")
	_, err = Apply(ScopeTopic, nil, []Edit{{OpAppend, "retention.ms", "1"}})
	mentions(t, fmt.Sprint(err), "retention.ms is not a list")
}

func TestValidationNamesTheKeyAndTheRemedy(t *testing.T) {
	l := Defaults()
	for _, c := range []struct {
		validate    func(map[string]string) error
		given, want string
	}{
		{l.ValidateTopic, "cleanup.policy= segment.bytes=1024 follower.replication.throttled.replicas=*", "<nil>"},
		{l.ValidateTopic, "log.retention.ms=1", "the topic's is retention.ms"},
		{l.ValidateTopic, "segment.bytes=1023", "segment.bytes=1023: expected a whole number from 1024"},
		{l.ValidateTopic, "min.compaction.lag.ms=2 max.compaction.lag.ms=1", "above max.compaction.lag.ms=1"},
		{l.ValidateTopic, "remote.storage.enable=true", "no tiered storage"},
		{l.ValidateTopic, "leader.replication.throttled.replicas=1", "PARTITION:BROKER"},
		{l.ValidateTopic, "cleanup.policy=" + strings.Repeat("delete,", 5000), "32767 bytes at most"},
		{l.ValidateGroup, "consumer.session.timeout.ms=50000 share.auto.offset.reset=earliest", "<nil>"},
		{l.ValidateGroup, "consumer.session.timeout.ms=1000", "group.consumer.min.session.timeout.ms=45000"},
		{l.ValidateGroup, "consumer.heartbeat.interval.ms=20000", "group.consumer.max.heartbeat.interval.ms=15000"},
		{l.ValidateBroker, "leader.replication.throttled.rate=5 my.plugin.key=1 log.cleaner.threads=2", "<nil>"},
		{l.ValidateBroker, "ssl.keystore.location=x", "set listener.name.NAME.ssl.keystore.location"},
		{l.ValidateBroker, "listener.name.a.ssl.client.auth=none sasl.kerberos.min.time.before.relogin=58000", "<nil>"},
		{l.ValidateBroker, "ssl.principal.mapping.rules=DEFAULT", "set it in server.properties and restart"},
		{l.ValidateCluster, "listener.name.a.ssl.client.auth=none", "name one broker"},
		{l.ValidateCluster, "log.retention.hours=1", "set log.retention.ms instead"},
		{l.ValidateCluster, "log.cleaner.min.compaction.lag.ms=2 log.cleaner.max.compaction.lag.ms=1", "must not be above"},
	} {
		mentions(t, fmt.Sprint(c.validate(settings(c.given))), c.want)
	}
}

func BenchmarkLayers(b *testing.B) {
	static, _ := New(nil)
	cluster := settings("log.retention.ms=1000")
	for b.Loop() {
		static.Layers(cluster, nil)
	}
}

func BenchmarkTopic(b *testing.B) {
	layers, overrides := Defaults(), settings("retention.ms=1000")
	for b.Loop() {
		layers.Topic(overrides)
	}
}
