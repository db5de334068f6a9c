//go:build unix

package groups

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestCommittedOffsetsReadBackInOldAndNewVersions(t *testing.T) {
	g := sharedGroup(t, 2)
	id := g.topicID(g.topic) // Version 10 of both requests names topics by id.
	for commitVersion := int16(2); commitVersion <= 10; commitVersion++ {
		offset, note := 100-int64(commitVersion), fmt.Sprint("note ", commitVersion) // Offsets may go back.
		req := g.commitRequest(0, offset)
		req.Version, req.Topics[0].TopicID = commitVersion, id
		req.Topics[0].Partitions[0].Metadata, req.Topics[0].Partitions[0].LeaderEpoch = &note, 0
		kit.Code(t, fmt.Sprint("commit v", commitVersion), g.sendCommit(req), nil)

		for version := int16(1); version <= 10; version++ {
			what, both := fmt.Sprintf("commit v%d, fetch v%d: ", commitVersion, version), []int32{0, 1}
			resp := kit.Do[*kmsg.OffsetFetchResponse](g.Env, 1, &kmsg.OffsetFetchRequest{
				Version: version, Group: g.id, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: g.topic, Partitions: both}},
				Groups: []kmsg.OffsetFetchRequestGroup{{
					Group: g.id, MemberEpoch: -1, Topics: []kmsg.OffsetFetchRequestGroupTopic{{Topic: g.topic, TopicID: id, Partitions: both}},
				}},
			})
			got := map[int32]kmsg.OffsetFetchResponseTopicPartition{}
			if version < 8 {
				for _, p := range resp.Topics[0].Partitions {
					got[p.Partition] = p
				}
			} else {
				for _, p := range resp.Groups[0].Topics[0].Partitions {
					got[p.Partition] = kmsg.OffsetFetchResponseTopicPartition(p)
				}
			}
			epoch := int32(-1)
			if commitVersion >= 6 && version >= 5 {
				epoch = 0
			}
			kit.Equal(t, what+"offset", got[0].Offset, offset)
			kit.Equal(t, what+"metadata", text(got[0].Metadata), note)
			kit.Equal(t, what+"leader epoch", got[0].LeaderEpoch, epoch)
			kit.Equal(t, what+"offset never committed", got[1].Offset, -1)
			kit.Code(t, what+"offset never committed", got[1].ErrorCode, nil)
		}
	}
}

func TestUnknownGroupHasNoOffsetsAndAskingDoesNotCreateIt(t *testing.T) {
	g := sharedGroup(t, 1)
	kit.Equal(t, "offset", g.committed(0).Offset, -1)
	kit.Equal(t, "all offsets", g.allCommitted(), "map[]")
	g.topic = g.Name()
	kit.Equal(t, "offset of an unknown topic", g.committed(0).Offset, -1)
	kit.Equal(t, "state in DescribeGroups v5", g.describe().State, "Dead")
	v6 := kit.Do[*kmsg.DescribeGroupsResponse](g.Env, 1, &kmsg.DescribeGroupsRequest{Version: 6, Groups: []string{g.id}})
	kit.Code(t, "DescribeGroups v6", v6.Groups[0].ErrorCode, kerr.GroupIDNotFound)
	kit.Code(t, "OffsetDelete", g.deleteOffset(g.topic, 0), kerr.GroupIDNotFound)
	kit.Code(t, "DeleteGroups", g.delete(), kerr.GroupIDNotFound)
	kit.Equal(t, "listing", g.listed(nil, nil), "absent")
}

func TestBadPartitionsInACommitFailAlone(t *testing.T) {
	g := sharedGroup(t, 2)
	missing, atLimit := g.Name(), strings.Repeat("m", 4096) // offset.metadata.max.bytes
	req := g.commitRequest(0, 0)
	req.Topics = []kmsg.OffsetCommitRequestTopic{
		{Topic: missing, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: 0, Offset: 1}}},
		{Topic: g.topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{
			{Partition: 2, Offset: 2}, {Partition: 1, Offset: 3, Metadata: new(atLimit + "m")}, {Partition: 0, Offset: 4, Metadata: &atLimit},
		}},
	}
	codes := map[string]int16{}
	for _, topic := range kit.Do[*kmsg.OffsetCommitResponse](g.Env, 1, req).Topics {
		for _, p := range topic.Partitions {
			codes[fmt.Sprint(topic.Topic, "/", p.Partition)] = p.ErrorCode
		}
	}
	kit.Equal(t, "partitions answered", len(codes), 4)
	kit.Code(t, "unknown topic", codes[missing+"/0"], kerr.UnknownTopicOrPartition)
	kit.Code(t, "unknown partition", codes[g.topic+"/2"], kerr.UnknownTopicOrPartition)
	kit.Code(t, "metadata over the limit", codes[g.topic+"/1"], kerr.OffsetMetadataTooLarge)
	kit.Code(t, "metadata at the limit", codes[g.topic+"/0"], nil)
	kit.Equal(t, "offsets stored", g.allCommitted(), "map["+g.topic+"/0:4]")
}

func TestOffsetDeleteSparesTopicsThatMembersSubscribeTo(t *testing.T) {
	g := sharedGroup(t, 2)
	former := g.topic
	g.commit(0, 10)
	g.commit(1, 11)
	g.topic = g.Topic(1, 1)
	a := g.member("a")
	g.add(a)
	kit.Code(t, "commit", a.commit(20), nil)

	kit.Code(t, "subscribed topic", g.deleteOffset(g.topic, 0), kerr.GroupSubscribedToTopic)
	kit.Code(t, "other topic", g.deleteOffset(former, 0), nil)
	kit.Equal(t, "offsets", g.allCommitted(), fmt.Sprint(map[string]int{former + "/1": 11, g.topic + "/0": 20}))
	kit.Code(t, "leave", a.leave(), nil)
	kit.Code(t, "once nobody subscribes", g.deleteOffset(g.topic, 0), nil)
	kit.Equal(t, "offsets", g.allCommitted(), "map["+former+"/1:11]")
}

func TestDeletingATopicDropsItsCommittedOffsets(t *testing.T) {
	g := sharedGroup(t, 1)
	kept := g.topic
	g.commit(0, 1)
	g.topic = g.Topic(1, 1)
	g.commit(0, 2)
	_, err := g.Admin.DeleteTopic(g.Ctx, g.topic)
	kit.Must(t, err)
	kit.Eventually(t, func() error {
		if got := g.allCommitted(); got != "map["+kept+"/0:1]" {
			return fmt.Errorf("offsets are %s", got)
		}
		return nil
	})
}
