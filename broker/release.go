package broker

// With minikafka.kafka.version, clients meet an older Kafka. Nodes do not: among themselves, and for the lab's verbs,
// they use all that they have, so nothing on disk depends on the release.

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/protocol"
)

// release is what an older Kafka offers.
type release struct {
	name     config.Release
	versions *kversion.Versions
	features []feature
}

// raftAdditions are the APIs that Kafka 3 has in KRaft mode only. The tables of kversion are those of ZooKeeper mode
// until Kafka 4.
var raftAdditions = []struct {
	since      config.Release
	key        kmsg.Key
	maxVersion int16
}{
	{"3.3", kmsg.DescribeQuorum, 1},
	{"3.3", kmsg.UnregisterBroker, 0},
	{"3.7", kmsg.ListConfigResources, 0},
	{"3.8", kmsg.DescribeTopicPartitions, 0},
	{"3.9", kmsg.DescribeQuorum, 2},
	{"3.9", kmsg.AddRaftVoter, 0},
	{"3.9", kmsg.RemoveRaftVoter, 0},
}

// olderRelease is nil for the latest, which needs no tables.
func olderRelease(name config.Release) *release {
	if name == config.LatestRelease {
		return nil
	}
	versions := kversion.FromString(string(name))
	for _, a := range raftAdditions {
		if name.Before("4.0") && !name.Before(a.since) {
			versions.SetMaxKeyVersion(a.key.Int16(), a.maxVersion)
		}
	}
	return &release{name: name, versions: versions, features: featuresOf(versions)}
}

// featuresOf gives the levels of a new cluster with a static quorum.
func featuresOf(versions *kversion.Versions) (all []feature) {
	levels := map[string]int16{}
	versions.EachFinalizedFeature(func(name string, level int16) { levels[name] = level })
	delete(levels, raftFeature) // Level 1 is a quorum that can change.
	versions.EachSupportedFeature(func(name string, lowest, highest int16) {
		all = append(all, feature{name, lowest, levels[name], highest})
	})
	return all
}

// imitated is the release that the sender of a request meets, or nil if that is the latest.
func (r *request) imitated() *release {
	if r.door.release == nil || r.fromNode() {
		return nil
	}
	return r.door.release
}

// maxVersionOf is the newest version of an API that the sender may use, or -1 if it may use none.
func (r *request) maxVersionOf(a *api) int16 {
	older := r.imitated()
	if older == nil {
		return a.maxVersion
	}
	theirs, exists := older.versions.LookupMaxKeyVersion(a.key.Int16())
	if !exists {
		return -1
	}
	return min(theirs, a.maxVersion)
}

// checkRelease refuses a request that the release could not read, on which Kafka closes the connection.
// ApiVersions is answered in any version, as that is how a client learns which to use.
func (r *request) checkRelease() error {
	if r.imitated() == nil || r.Key == kmsg.ApiVersions || r.Version <= r.maxVersionOf(r.api) {
		return nil
	}
	return fmt.Errorf(
		"there is no %s version %d in Kafka %s; let the client choose its versions, or raise --kafka-version",
		r.Key.Name(), r.Version, r.imitated().name)
}

// checkResourceType refuses settings for what the release does not know. No version of a request marks those.
func (r *request) checkResourceType(kind kmsg.ConfigResourceType) error {
	older := r.imitated()
	switch {
	case older == nil:
	case kind == kmsg.ConfigResourceTypeGroupConfig && older.name.Before("4.0"):
		return protocol.Errorf(kerr.InvalidRequest, "a group has no settings in Kafka %s", older.name)
	case kind == kmsg.ConfigResourceTypeClientMetrics && older.name.Before("3.7"):
		return protocol.Errorf(kerr.InvalidRequest, "there are no client metrics in Kafka %s", older.name)
	}
	return nil
}
