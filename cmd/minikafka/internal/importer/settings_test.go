package importer

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/lab"
)

func TestTheSourcesSettingsExplainAndDeleteNothingUntilTheHoldIsLifted(t *testing.T) {
	ctx, source, dir := t.Context(), writeSource(t, 1), t.TempDir()
	must(importInto(ctx, dir, source))
	for range 2 {
		c, _ := start(t, lab.Options{Dir: dir})
		must(c.Advance(ctx, 2*time.Hour))
		oldest := must(c.Explain(ctx, "orders", api.ExplainOptions{})).Replicas[0].Segments[0]
		equal(t, "oldest segment", []any{oldest.BaseOffset, oldest.Reasons}, "[0 [on-hold]]")
		equal(t, oldest.Causes[0].Detail, strings.Contains(oldest.Causes[0].Detail, "retention.ms=3600000"), "true")
		supposed := must(c.Explain(ctx, "orders", api.ExplainOptions{With: map[string]string{"retention.ms": "1"}}))
		equal(t, "a shorter retention would free space", supposed.Effect.FreedBytes > 0, "true")
		check(c.Close())
	}
	c, _ := start(t, lab.Options{Dir: dir})
	check(c.AlterTopic(ctx, "orders", api.TopicChange{Unset: []string{config.HoldKey}}))
	must(c.Advance(ctx, 2*time.Hour))
	equal(t, "start", must(c.Explain(ctx, "orders", api.ExplainOptions{})).Replicas[0].StartOffset, "6")
}

func TestTheBrokersSettingsKeepTheirOrder(t *testing.T) {
	ctx, source, dir := t.Context(), writeSource(t, 1), t.TempDir()
	c, client := start(t, lab.Options{Dir: source})
	set := func(key, value string, brokers ...int32) {
		must(kadm.NewClient(client).AlterBrokerConfigs(ctx, []kadm.AlterConfig{{Name: key, Value: &value}}, brokers...))
	}
	set("log.retention.bytes", "1000000")
	set("log.segment.bytes", "2000000")
	set("log.segment.bytes", "3000000", 1)
	set("min.insync.replicas", "2")
	check(c.Close())
	properties := filepath.Join(t.TempDir(), "server.properties")
	check(os.WriteFile(properties, []byte("log.retention.bytes=5\r\nlog.roll.hours=1\r\nlog.cleaner.enable=false\r\n"+
		"ssl.keystore.location=/missing\r\n"), 0o600))

	result := must(Run(ctx, Options{
		Sources: []string{source}, Dir: dir, NodeID: 1, Properties: properties,
		Logger: slog.New(slog.DiscardHandler), Progress: func(_, _ int64) {},
	}))
	equal(t, "overrides", result.Overrides, "[log.cleaner.enable=false]")
	c, _ = start(t, lab.Options{Dir: dir})
	var got []string
	for _, v := range must(c.Config(ctx, "orders")).Nodes[0].Values {
		if v.Setting.Source != "default" {
			got = append(got, v.Key+"="+v.Value+"/"+v.Setting.Source)
		}
	}
	equal(t, "settings", got, "[minikafka.hold=true/topic retention.bytes=1000000/cluster retention.ms=3600000/topic "+
		"segment.bytes=3000000/broker segment.ms=3600000/cluster]")
}

func TestKafkasSettingsAreThoseLastSet(t *testing.T) {
	const topic, broker = 2, 4
	setting := func(kind byte, name, key string, value *string) []byte {
		encoded := kbin.AppendCompactString(kbin.AppendCompactString([]byte{1, configRecord, 0, kind}, name), key)
		return append(kbin.AppendCompactNullableString(encoded, value), 0)
	}
	create := func(id byte) []byte {
		return slices.Concat(kbin.AppendCompactString([]byte{1, topicRecord, 0}, "t"), []byte{id, 16: 0})
	}
	dir := t.TempDir()
	writeKafkaFile(dir, "00000000000000000000.log", 0,
		create(1), setting(topic, "t", "segment.ms", new("1")), []byte{1, removeTopicRecord, 0, 1, 19: 0},
		create(2), setting(topic, "t", "retention.ms", new("2")), setting(topic, "t", "retention.bytes", new("3")),
		setting(topic, "t", "retention.bytes", nil), setting(broker, "", "log.roll.ms", new("4")))
	c := must(readKafkaMetadata(dir, "id"))
	equal(t, "of the topic", c.topics["t"].Configs, "map[retention.ms:2]")
	equal(t, "of the brokers", c.brokerConfigs, "map[:map[log.roll.ms:4]]")
}

func TestASettingThatTheCopyCannotUseIsNamed(t *testing.T) {
	r := run{leftOut: map[string]bool{}}
	kept := r.topicSettings(&topic{counted: true, configs: map[string]string{
		"retention.ms": "5", "min.insync.replicas": "2", "remote.storage.enable": "true", "vendor.key": "x",
	}})
	equal(t, "kept", kept, "map[minikafka.hold:true retention.ms:5]")
	equal(t, "left out", r.leftOut, "map[min.insync.replicas:true remote.storage.enable:true vendor.key:true]")
}
