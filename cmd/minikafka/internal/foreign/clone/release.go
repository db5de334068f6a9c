package clone

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
)

func (c *cloner) findRelease(ctx context.Context) error {
	request := &kmsg.ApiVersionsRequest{ClientSoftwareName: "minikafka", ClientSoftwareVersion: api.Version}
	answer, err := request.RequestWith(ctx, c.cluster)
	if err == nil {
		err = kerr.ErrorForCode(answer.ErrorCode)
	}
	if err != nil {
		return c.cluster.Explain(err)
	}
	for _, c.release = range slices.Backward(config.Releases()) {
		if offers(answer, kversion.FromString(string(c.release))) {
			return nil
		}
	}
	c.note("The source offers less than Kafka " + string(c.release) + ", the oldest that minikafka stands in for")
	return nil
}

// offers reports whether a cluster has all that clients would get of a release. No broker tells its release outright.
// An API that is missing altogether does not count, since managed services hide some.
func offers(cluster *kmsg.ApiVersionsResponse, release *kversion.Versions) bool {
	const levelKey = "metadata.version" // It stays behind the software until an upgrade is finished.
	enough := true
	release.EachFinalizedFeature(func(name string, level int16) {
		for _, f := range cluster.FinalizedFeatures {
			if name == levelKey && f.Name == levelKey && f.MaxVersionLevel < level {
				enough = false
			}
		}
	})
	for _, offered := range cluster.ApiKeys {
		version, known := release.LookupMaxKeyVersion(offered.ApiKey)
		if known && tellsReleases(kmsg.Key(offered.ApiKey)) && offered.MaxVersion < version {
			enough = false
		}
	}
	return enough
}

// tellsReleases picks APIs of clients, which have the same versions with ZooKeeper as with KRaft.
func tellsReleases(key kmsg.Key) bool {
	return slices.Contains([]kmsg.Key{
		kmsg.Produce, kmsg.Fetch, kmsg.ListOffsets, kmsg.Metadata, kmsg.OffsetCommit, kmsg.OffsetFetch,
		kmsg.FindCoordinator, kmsg.JoinGroup, kmsg.ListGroups, kmsg.DescribeLogDirs, kmsg.DescribeACLs,
	}, key)
}
