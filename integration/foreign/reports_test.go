//go:build unix && long

package foreign

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestDiskGivesKafkasSizesAndTheirGrowth(t *testing.T) {
	k := sharedKafka(t)
	topic := k.topic(2, smallSegment, "retention.ms=2592000000")
	k.write(topic, 0, stretch{10 * day, 0, 6000, 1000})
	k.write(topic, 1, stretch{10 * day, 0, 2000, 1000})
	k.says(k.as(reader, "disk"), topic+" 15 MiB 2 1.50 no limit", topic+" ~1.5 MiB ~48 MiB 7.7 MiB", topic+"-0 12 MiB", " free, ")
	r := decode[api.DiskReport](k, k.as(reader, "disk", "--json"))
	got := r.Topics[0]
	kit.Equal(t, "the size", got.SizeBytes, k.size(topic))
	kit.Equal(t, "unknown", fmt.Sprint(r.Unknown), "[]")
	kit.Equal(t, "days of writes that it holds", math.Round(float64(got.SizeBytes)/float64(got.Outlook.WrittenPerDayBytes)), 10)
	kit.Equal(t, "days of writes at which it levels off", *got.Outlook.LevelBytes/got.Outlook.WrittenPerDayBytes, 31)
}

func TestExplainNamesWhyOldDataStays(t *testing.T) {
	k := sharedKafka(t)
	open := k.topic(1, "retention.ms=86400000", "segment.ms=2592000000")
	k.write(open, 0, stretch{0, 0, 1, 100})
	k.says(k.as(reader, "explain", open), "within-retention", "retention.ms=86400000 (from the topic)", "a segment stays open for 30d")

	future := k.topic(2, smallSegment, "message.timestamp.after.max.ms=9223372036854775807")
	k.write(future, 0, stretch{-400 * day, -400 * day, 1, 1000}, stretch{200 * day, 150 * day, 4000, 1000})
	k.write(future, 1, stretch{2 * day, 0, 100, 1000})
	k.says(k.as(reader, "explain", future), "future-timestamp", "behind-older-segment", "Sample: ")
	k.says(k.as(reader, "config", future), "segment.bytes 1048576 the topic", "retention.ms 8640000000 the broker's log.retention.minutes or")
	k.says(k.as(reader, "config"), "log.retention.hours 2400 the broker's static settings")

	compacted := k.topic(1, "cleanup.policy=compact", "retention.ms=1000", "segment.ms=9223372036854775807")
	k.write(compacted, 0, stretch{20 * day, 0, 1000, 100})
	k.says(k.as(reader, "explain", compacted), "compact-only, active-segment")
	k.says(k.as(reader, "explain", future, "--partition", "1", "--with", "compression.type=zstd"), "As zstd, the sample of ")
	k.says(k.as(reader, "explain", compacted, "--with", "cleanup.policy=compact"),
		"would remove 900 of 1000 records", "loses their history for good")
}

func TestGroupsOfEachProtocolAreDescribed(t *testing.T) {
	k := sharedKafka(t)
	topic := k.topic(2)
	k.write(topic, 0, stretch{0, 0, 10, 10})
	idle, classic, modern, share := k.commit(topic, 4, 0), k.Name(), k.Name(), k.Name()
	k.Client(kgo.ConsumeTopics(topic), kgo.ConsumerGroup(classic), kgo.DisableAutoCommit())
	k.Client(kgo.ConsumeTopics(topic), kgo.ConsumerGroup(modern), kgo.DisableAutoCommit(), kgo.ServerSideBalancer())
	sharer := k.Client(kgo.ConsumeTopics(topic), kgo.ShareGroup(share))
	go sharer.PollFetches(k.Ctx)
	for group, kind := range map[string]string{classic: "classic", modern: "consumer", share: "share"} {
		kit.Eventually(t, func() error {
			output, err := k.run(k.sasl, k.file(login(reader)), "group", "describe", group, "--json")
			if err != nil {
				return fmt.Errorf("%w: %s", err, output)
			}
			g := decode[api.Group](k, output)
			if g.Type != kind || len(g.Members) != 1 || len(g.Members[0].Assigned) != 2 || len(g.Partitions) != 2 {
				return fmt.Errorf("got %s", output)
			}
			return nil
		})
	}
	k.says(k.as(reader, "group", "list"), idle+" Empty classic 0", modern+" Stable consumer 1", share+" Stable share 1")
	k.says(k.as(reader, "group", "describe", idle), "Lag: 6.", topic+"-0 4 10 6")
	k.says(k.as(reader, "topic", "describe", topic), topic+" 2 2 -", " 0 10 -")
}

func TestWhatAnACLWithholdsIsUnknown(t *testing.T) {
	k := sharedKafka(t)
	topic, hidden := k.topic(1), k.topic(1)
	k.write(topic, 0, stretch{10 * day, 0, 1000, 1000})
	group := k.commit(topic, 1)
	grant := func(acl *kadm.ACLBuilder, lacking string, args ...string) {
		t.Helper()
		k.says(k.as(narrow, args...), "the user lacks the permission "+lacking)
		kit.Must(t, allow(k.Admin, narrow, acl))
		kit.Eventually(t, func() error {
			if output := k.as(narrow, args...); strings.Contains(output, lacking) {
				return fmt.Errorf("it still says %s", output)
			}
			return nil
		})
	}
	kit.Must(t, allow(k.Admin, narrow, kadm.NewACLs().Topics(topic).Operations(kadm.OpDescribe)))
	kit.Eventually(t, func() error {
		if output := k.as(narrow, "disk"); !strings.Contains(output, topic) || strings.Contains(output, "the offsets") {
			return fmt.Errorf("the topic is not described yet: %s", output)
		}
		return nil
	})
	k.says(k.as(narrow, "disk"), topic+" unknown 1 unknown unknown")
	k.says(k.as(narrow, "disk", "--free", "1MiB"), "No plan could be made")
	k.says(k.as(narrow, "topic", "list"), topic+" 1 2 unknown")
	k.says(k.as(narrow, "config"), "permission DescribeConfigs on the cluster")
	with := []string{"explain", topic, "--with", "retention.ms=1"}
	k.says(k.as(narrow, with...), "it is unknown what the next check would free")
	grant(kadm.NewACLs().Topics(topic).Operations(kadm.OpDescribeConfigs), "DescribeConfigs on the topic", with...)
	grant(kadm.NewACLs().Topics(topic).Operations(kadm.OpRead), "Read on the topic", with...)
	k.says(k.as(narrow, with...), "(leader): ~99", "It is unknown whether every group has read")
	grant(kadm.NewACLs().Clusters().Operations(kadm.OpDescribe), "Describe on the cluster", "disk")
	k.says(k.as(narrow, "disk", "--free", "1MiB"), "It is unknown whether every group has read them")
	k.says(k.as(narrow, "group", "describe", group), "Its members are unknown", "Lag: unknown")
	grant(kadm.NewACLs().Groups("*").Operations(kadm.OpDescribe), "Describe on the group", "group", "list")

	output, err := k.run(k.sasl, k.file(login(narrow)), "explain", hidden)
	kit.Equal(t, "it fails", err != nil, true)
	k.says(output, "lacks the permission Describe on the topic")
}

func TestEachMistakeGetsOneLine(t *testing.T) {
	k := sharedKafka(t)
	secure := []string{"security.protocol=SASL_SSL", "ssl.truststore.type=PEM", "ssl.truststore.location=" + k.file(k.ca.CertificatePEM())}
	_, err := k.Admin.AlterUserSCRAMs(k.Ctx, nil, []kadm.UpsertSCRAM{
		{User: reader, Mechanism: kadm.ScramSha512, Iterations: 4096, Password: reader + "-secret"},
	})
	kit.Must(t, err)
	kit.Eventually(t, func() error {
		_, err := k.run(k.tls, k.file(login(reader, append(secure, "sasl.mechanism=SCRAM-SHA-512")...)), "topic", "list")
		return err
	})
	for _, c := range []struct{ address, properties, command, want string }{
		{cluster.FreeAddr(), login(reader), "disk", "cannot reach 127.0.0.1"},
		{k.sasl, login("stranger"), "disk", `refused the login of "stranger" by PLAIN`},
		{k.sasl, login(admin, "sasl.mechanism=SCRAM-SHA-512"), "disk", "refused the login"},
		{k.sasl, login(reader, "sasl.mechanism=SCRAM-SHA-256"), "disk", "does not offer SCRAM-SHA-256"},
		{k.sasl, "", "disk", "set its security.protocol"},
		{k.sasl, login(reader, secure...), "disk", "did not answer in TLS"},
		{k.tls, login(reader), "disk", "set its security.protocol"},
		{k.tls, login(reader, secure[0]), "disk", "authority that is not trusted"},
		{strings.Replace(k.tls, "127.0.0.1", "localhost", 1), login(reader, secure...), "disk", "not localhost"},
		{k.Addrs()[0], login(reader), "disk", "expects no login"},
		{k.sasl, login(reader), "explain missing", `there is no topic "missing"`},
		{k.sasl, login(reader), "topic describe missing", `there is no topic "missing"`},
		{k.sasl, login(reader), "group describe missing", `there is no group "missing"`},
		{k.sasl, login(admin), "topic create missing", "never changes another cluster"},
		{k.sasl, login(admin), "config missing", `there is no topic "missing"`}, // This user could have made it.
	} {
		output, err := k.run(c.address, k.file(c.properties), strings.Fields(c.command)...)
		if err == nil || strings.Count(output, "\n") != 1 || !strings.Contains(output, c.want) || strings.Contains(output, "-secret") {
			t.Errorf("%s with %q: got %v and %q, want %q", c.command, c.properties, err, output, c.want)
		}
	}
	topics, err := k.Admin.ListTopics(k.Ctx)
	kit.Must(t, err)
	kit.Equal(t, "a topic was made on first use", slices.Contains(topics.Names(), "missing"), false)
}
