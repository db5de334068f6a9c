package broker

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/quota"
)

// setQuota removes the quota if the value is 0.
func (f *fixture) setQuota(entity quota.Entity, key string, value float64) {
	entry := kmsg.AlterClientQuotasRequestEntry{
		Ops: []kmsg.AlterClientQuotasRequestEntryOp{{Key: key, Value: value, Remove: value == 0}},
	}
	for _, p := range quota.PartsOf(entity) {
		entry.Entity = append(entry.Entity, kmsg.AlterClientQuotasRequestEntryEntity{Type: p.Type, Name: p.Name})
	}
	req := &kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{entry}}
	f.want("setting a quota", do[*kmsg.AlterClientQuotasResponse](f.dialAs(1, "admin"), req).Entries[0].ErrorCode, 0)
}

func (f *fixture) want(what string, got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestAProduceOverQuotaIsStoredAndThenTheConnectionIsMuted(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		f.create([]int32{1})
		f.setQuota("client-id=test", quota.ProduceBytes, 1000)
		c, began := f.dial(1), time.Now()
		over := do[*kmsg.ProduceResponse](c, produceRequest(0, 15_000))
		f.want("its offset", over.Topics[0].Partitions[0].BaseOffset, 0)
		f.want("seconds of throttle", over.ThrottleMillis/1000, 5)
		f.want("another client's throttle", do[*kmsg.ProduceResponse](f.dialAs(1, "other"), produceRequest(0, 15_000)).ThrottleMillis, 0)
		f.want("time so far", time.Since(began), time.Duration(0))
		do[*kmsg.MetadataResponse](c, &kmsg.MetadataRequest{})
		f.want("time to the next reply", time.Since(began), millis(over.ThrottleMillis))

		f.setQuota("client-id=test", quota.ProduceBytes, 0)
		f.want("throttle without a quota", do[*kmsg.ProduceResponse](c, produceRequest(0, 15_000)).ThrottleMillis, 0)
	})
}

func TestAFetchOverQuotaIsEmptyAndItsRecordsComeLater(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		f.create([]int32{1})
		for range 2 {
			f.produce(1, 0, 50_000) // More than the quota allows in all of its windows.
		}
		f.setQuota("user", quota.FetchBytes, 1000)
		c := f.dial(1)
		first := do[*kmsg.FetchResponse](c, fetchRequest(0, 0, 0, 0))
		f.want("batches in the first", len(first.Topics[0].Partitions[0].RecordBatches)/50_000, 1)
		resp, epoch := do[*kmsg.FetchResponse](c, fetchRequest(first.SessionID, 1, 0, 1)), int32(2)
		f.want("topics, session and throttle of the second", []any{len(resp.Topics), resp.SessionID, resp.ThrottleMillis},
			[]any{0, first.SessionID, 10_000})
		for ; len(resp.Topics) == 0 && epoch < 5; epoch++ {
			resp = do[*kmsg.FetchResponse](c, fetchRequest(first.SessionID, epoch))
		}
		f.want("batches in the end", len(resp.Topics[0].Partitions[0].RecordBatches)/50_000, 1)
	})
}

func TestMutationsOverQuotaAreRefusedUnlessTheClientIsTooOldToKnowTheError(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		f.setQuota("user&client-id=test", quota.Mutations, 1)
		create := func(version int16, name string) []any {
			resp := do[*kmsg.CreateTopicsResponse](f.dial(1), &kmsg.CreateTopicsRequest{
				Version: version, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: 20, ReplicationFactor: 1}},
			})
			return []any{resp.Topics[0].ErrorCode, resp.ThrottleMillis}
		}
		f.want("the first", create(7, "a"), []any{0, 9000})
		f.want("the second", create(7, "b"), []any{kerr.ThrottlingQuotaExceeded.Code, 9000})
		f.want("an old client's", create(5, "b"), []any{0, 29_000})
		deleted := do[*kmsg.DeleteTopicsResponse](f.dial(1), &kmsg.DeleteTopicsRequest{Version: 5, TopicNames: []string{"a"}})
		f.want("a deletion", deleted.Topics[0].ErrorCode, kerr.ThrottlingQuotaExceeded.Code)
		time.Sleep(29 * time.Second)
		f.want("after the pause", create(7, "c")[0], 0)
	})
}

func TestRequestTimeIsThrottledForAtMostOneWindow(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		f.create([]int32{1})
		f.setQuota("client-id", quota.RequestTime, 0.001)
		f.want("throttle", do[*kmsg.FetchResponse](f.dial(1), fetchRequest(0, -1, 0, 0)).ThrottleMillis, 1000)
	})
}

func TestAnAddressThatConnectsTooOftenIsDropped(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		f.setQuota("ip="+fakeHost(100).String(), quota.ConnectionsOfIP, 1)
		for i := range 11 {
			_, err := f.dial(1).Do(f.Context(), &kmsg.MetadataRequest{})
			f.want(fmt.Sprint("connection ", i, " failed"), err != nil, i == 10)
		}
	})
}

func TestAThrottleSlowsAReassignmentAtEitherEndUntilItIsLifted(t *testing.T) {
	for _, side := range []string{"leader", "follower"} {
		inBubble(t, 2, nil, func(f *fixture) {
			set := func(kind kmsg.ConfigResourceType, name, key, value string) {
				resp := do[*kmsg.IncrementalAlterConfigsResponse](f.dial(1), &kmsg.IncrementalAlterConfigsRequest{
					Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
						ResourceType: kind, ResourceName: name,
						Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: side + key, Value: &value}},
					}},
				})
				f.want(key, resp.Resources[0].ErrorCode, 0)
			}
			f.create([]int32{1})
			for range 100 {
				f.produce(1, 0, 10_000)
			}
			set(kmsg.ConfigResourceTypeTopic, "t", ".replication.throttled.replicas", "0:1,0:2")
			set(kmsg.ConfigResourceTypeBroker, "", ".replication.throttled.rate", "20000")
			do[*kmsg.AlterPartitionAssignmentsResponse](f.dial(1), &kmsg.AlterPartitionAssignmentsRequest{
				AllowReplicationFactorChange: true, Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{{
					Topic: "t", Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Replicas: []int32{1, 2}}},
				}},
			})
			copied := func() int {
				view := f.nodes[2].Broker().View()
				return int(must(view.Local(view.Topics["t"], 0)).Log().Offsets().End)
			}
			time.Sleep(20 * time.Second)
			if copied() < 36 || copied() > 45 {
				f.Errorf("%s: %d batches of 10 kB were copied in 20 s, at 20 kB a second", side, copied())
			}
			set(kmsg.ConfigResourceTypeTopic, "t", ".replication.throttled.replicas", "")
			time.Sleep(time.Second)
			f.want("batches copied without the throttle", copied(), 100)
		})
	}
}
