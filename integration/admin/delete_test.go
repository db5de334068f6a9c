//go:build unix

package admin

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestDeletingATopicRemovesItAndFreesItsFiles(t *testing.T) {
	e := kit.Shared(t)
	name := e.Topic(2, 1)
	kit.Code(t, "produce", e.Produce(1, name, kit.Batch(kit.KV("k", "v"))).ErrorCode, nil)
	folders := func() []string {
		found, _ := filepath.Glob(filepath.Join(e.Node(1).DataDir, name+"-*"))
		return found
	}
	kit.Equal(t, "has a folder", len(folders()) > 0, true)

	kit.Code(t, "delete", remove(e, name), nil)
	settle(e)
	kit.Code(t, "metadata", metadata(e, name).ErrorCode, kerr.UnknownTopicOrPartition)
	kit.Code(t, "produce", e.Produce(1, name, kit.Batch(kit.KV("k", "v"))).ErrorCode, kerr.UnknownTopicOrPartition)
	kit.Code(t, "fetch", e.Fetch(1, name, 0).ErrorCode, kerr.UnknownTopicOrPartition)
	kit.Code(t, "second delete", remove(e, name), kerr.UnknownTopicOrPartition)
	kit.Eventually(t, func() error {
		if left := folders(); len(left) > 0 {
			return fmt.Errorf("still on disk: %v", left)
		}
		return nil
	})
}

func TestATopicCanBeDeletedByItsID(t *testing.T) {
	e := kit.Shared(t)
	name, bystander := e.Topic(1, 1), e.Topic(1, 1)
	req := &kmsg.DeleteTopicsRequest{Version: 6, TimeoutMillis: 30_000}
	req.Topics = []kmsg.DeleteTopicsRequestTopic{{TopicID: metadata(e, name).TopicID}}

	deleted := kit.Do[*kmsg.DeleteTopicsResponse](e, 1, req).Topics[0]
	kit.Code(t, "delete", deleted.ErrorCode, nil)
	kit.Equal(t, "name in the response", text(deleted.Topic), name)
	kit.Equal(t, "id in the response", deleted.TopicID, req.Topics[0].TopicID)
	awaitPartitions(e, name, 0)
	awaitPartitions(e, bystander, 1)
	kit.Code(t, "second delete", kit.Do[*kmsg.DeleteTopicsResponse](e, 1, req).Topics[0].ErrorCode, kerr.UnknownTopicID)
}

func TestARecreatedTopicHasNoRecordsNoOverridesAndANewID(t *testing.T) {
	e := kit.Shared(t)
	name := e.Topic(2, 1, "retention.ms=3600000")
	oldID := metadata(e, name).TopicID
	kit.Code(t, "produce", e.Produce(1, name, kit.Batch(kit.KV("old", "1"), kit.KV("old", "2"))).ErrorCode, nil)

	kit.Code(t, "delete", remove(e, name), nil)
	kit.Code(t, "create at once", create(e, spec(name, 1, 1)).ErrorCode, nil)
	settle(e)
	kit.Equal(t, "the id is new", awaitPartitions(e, name, 1).TopicID != oldID, true)
	awaitOverrides(e, name)
	kit.Equal(t, "end offset", e.ListOffset(1, name, -1).Offset, 0)
	kit.Equal(t, "first offset", e.Produce(1, name, kit.Batch(kit.KV("new", "1"))).BaseOffset, 0)
	kit.Equal(t, "records", len(e.ReadAll(1, name)), 1)
}
