//go:build unix

package admin

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestServerPropertiesIsReadAsAJavaPropertiesFile(t *testing.T) {
	c := launchWith(t, func(generated string) string {
		return strings.ReplaceAll("\uFEFF# 日志保留时间, saved by a Windows editor\n"+generated+strings.Join([]string{
			"",
			"   # Что делать, если мало места",
			"#log.index.interval.bytes=1",
			"log.retention.bytes = 1073741824",
			"\tlog.segment.bytes: 536870912",
			"log.cleaner.delete.retention.ms=5000 \t ",
			"log.message.timestamp.type=LogAppendTime  ",
			`log.cleanup.policy=compact,\`,
			"                   delete",
			"unclean.leader.election.enable=TRUE",
			"message.max.bytes=2000000",
			"message.max.bytes=3000000",
			"log.cleanup.polict=compact", // Unknown keys are ignored, be they misspelt or long gone.
			"log.cleanup.interval.mins=10",
			"log.retention.hours=48",
			"log.roll.hours=24",
		}, "\n"), "\n", "\r\n")
	})
	kit.Must(t, c.WaitReady())
	e := kit.Attach(t, c)
	configs := describe(e, topicNamed(e.Topic(1, 1)))
	for key, want := range map[string]string{
		"index.interval.bytes":           "4096",
		"retention.bytes":                "1073741824",
		"segment.bytes":                  "536870912",
		"delete.retention.ms":            "5000",
		"message.timestamp.type":         "LogAppendTime",
		"cleanup.policy":                 "compact,delete",
		"unclean.leader.election.enable": "true",
		"max.message.bytes":              "3000000",
		"retention.ms":                   "172800000",
		"segment.ms":                     "86400000",
	} {
		kit.Equal(t, key, text(configs[key].Value), want)
	}
}

func TestAJunkValueStopsTheBrokerAndIsNamed(t *testing.T) {
	for _, line := range []string{"log.retention.ms=foobar", "log.segment.bytes=1GB", "log.cleanup.policy=archive"} {
		t.Run(line, func(t *testing.T) { refusesToStart(t, line) })
	}
}

// Every synonym is set at once, so the first must win: milliseconds over minutes over hours.
func TestEachTopicKeyInheritsFromItsFirstBrokerSynonym(t *testing.T) {
	values := map[string]string{
		"cleanup.policy": "compact", "compression.type": "zstd", "message.timestamp.type": "LogAppendTime",
		"compression.gzip.level": "4", "compression.lz4.level": "5", "compression.zstd.level": "6",
		"min.cleanable.dirty.ratio": "0.25", "min.compaction.lag.ms": "1000", "min.insync.replicas": "2",
		"preallocate": "true", "unclean.leader.election.enable": "true",
	}
	keys, props := topicKeys(t), map[string]string{}
	for i, key := range keys {
		if values[key.name] == "" {
			values[key.name] = fmt.Sprint(2_000_000 + i)
		}
		props[key.synonyms[0]] = values[key.name]
		for _, weaker := range key.synonyms[1:] {
			props[weaker] = "500"
		}
	}
	e := kit.Fresh(t, cluster.Options{Props: props})
	configs := describe(e, topicNamed(e.Topic(1, 1)))
	for _, key := range keys {
		c := configs[key.name]
		kit.Equal(t, key.name, text(c.Value), values[key.name])
		// Kafka copies the file's min.insync.replicas into a new cluster's defaults.
		if key.name != "min.insync.replicas" || c.Source != fromCluster {
			kit.Equal(t, key.name+" source", c.Source, fromFile)
		}
		var inFile []string
		for _, s := range c.ConfigSynonyms {
			if s.Source == fromFile {
				inFile = append(inFile, s.Name)
			}
		}
		if !slices.Equal(inFile, key.synonyms) {
			t.Errorf("%s has the synonyms %v, want %v", key.name, inFile, key.synonyms)
		}
	}
}

func TestTopicBeatsBrokerBeatsClusterBeatsFileBeatsBuiltIn(t *testing.T) {
	e := kit.Fresh(t, cluster.Options{Props: map[string]string{
		"log.retention.bytes": "4000000", "log.retention.minutes": "90", "log.retention.hours": "1",
	}})
	topic := topicNamed(e.Topic(1, 1))
	awaitConfig(e, topic, "retention.ms", "5400000") // Minutes beat hours.
	awaitConfig(e, topic, "retention.bytes", "4000000", fromFile)

	// The strongest is set first, so that the latest change is not simply the winner.
	alter(e, topic, opSet, "retention.bytes=9000000")
	alter(e, thisBroker, opSet, "log.retention.bytes=2000000")
	alter(e, clusterDefault, opSet, "log.retention.bytes=3000000")
	settle(e)
	kit.Equal(t, "synonyms", synonyms(awaitConfig(e, topic, "retention.bytes", "9000000", fromTopic)), strings.Join([]string{
		"DYNAMIC_TOPIC_CONFIG:retention.bytes=9000000",
		"DYNAMIC_BROKER_CONFIG:log.retention.bytes=2000000",
		"DYNAMIC_DEFAULT_BROKER_CONFIG:log.retention.bytes=3000000",
		"STATIC_BROKER_CONFIG:log.retention.bytes=4000000",
		"DEFAULT_CONFIG:log.retention.bytes=-1",
	}, " "))

	alter(e, topic, opDelete, "retention.bytes")
	awaitConfig(e, topic, "retention.bytes", "2000000", fromBroker)
	alter(e, thisBroker, opDelete, "log.retention.bytes")
	awaitConfig(e, topic, "retention.bytes", "3000000", fromCluster)
	alter(e, clusterDefault, opDelete, "log.retention.bytes")
	awaitConfig(e, topic, "retention.bytes", "4000000", fromFile)
}

func TestTopicsAndOverridesSurviveARestart(t *testing.T) {
	e := kit.Fresh(t, cluster.Options{})
	kept, deleted := e.Topic(1, 1, "retention.ms=3600000", "flush.ms=1000"), e.Topic(1, 1)
	id := metadata(e, kept).TopicID
	clusterID := func() string {
		return kit.Do[*kmsg.DescribeClusterResponse](e, 1, &kmsg.DescribeClusterRequest{}).ClusterID
	}
	before := clusterID()
	kit.Code(t, "grow", grow(e, kmsg.CreatePartitionsRequestTopic{Topic: kept, Count: 2}, false), nil)
	kit.Code(t, "delete", remove(e, deleted), nil)
	alter(e, topicNamed(kept), opSet, "cleanup.policy=compact,delete")
	alter(e, topicNamed(kept), opDelete, "flush.ms")
	alter(e, thisBroker, opSet, "log.retention.bytes=2000000")
	alter(e, clusterDefault, opSet, "message.max.bytes=3000000")

	restart(e)
	kit.Equal(t, "cluster id", clusterID(), before)
	kit.Equal(t, "topic id", awaitPartitions(e, kept, 2).TopicID, id)
	awaitPartitions(e, deleted, 0)
	awaitOverrides(e, kept, "retention.ms=3600000", "cleanup.policy=compact,delete")
	awaitConfig(e, topicNamed(kept), "retention.bytes", "2000000", fromBroker)
	awaitConfig(e, topicNamed(kept), "max.message.bytes", "3000000", fromCluster)
}
