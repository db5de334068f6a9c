package broker

import (
	"reflect"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// arraysOf finds the arrays of a sample, each with its path.
func arraysOf(v reflect.Value, path string, found func(string, reflect.Value)) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct && v.Type() != reflect.TypeFor[kmsg.Tags]():
		for field, value := range v.Fields() {
			arraysOf(value, path+"."+field.Name, found)
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8 && v.Len() > 0:
		found(path, v)
		arraysOf(v.Index(0), path, found)
	}
}

// A few bytes can name a large topic or group, so a request that names it again and again must not cost its size
// each time.
func TestRepeatingAnEntryCostsLittle(t *testing.T) {
	const repeats, maxBytesPerEntry = 5000, 3000
	for _, a := range new(Broker).apis() {
		req := sample(a, a.maxVersion)
		if fetch, ok := req.(*kmsg.OffsetFetchRequest); ok {
			fetch.Groups[0].Topics = nil // All of them.
		}
		arraysOf(reflect.ValueOf(req).Elem(), a.key.Name(), func(path string, array reflect.Value) {
			one := array.Slice(0, 1)
			for array.Len() < repeats {
				array.Set(reflect.Append(array, one.Index(0)))
			}
			frame := unsized(req)
			array.Set(one)
			inBubble(t, 1, smallNode, func(f *fixture) {
				f.furnishRichly()
				frame := f.withTopicID(frame)
				if spent := allocated(func() { f.exchange(1, frame) }) / repeats; spent > maxBytesPerEntry {
					f.Errorf("each of %s costs %d bytes", path, spent)
				}
			})
		})
	}
}

// furnishRichly makes "t", "g" and "x" long to describe.
func (f *fixture) furnishRichly() {
	const partitions = 90
	f.create(slices.Repeat([][]int32{{1}}, partitions)...)
	f.furnishCoordinators()
	c, commit := f.dial(1), kmsg.OffsetCommitRequestTopic{Topic: "t"}
	added := kmsg.AddPartitionsToTxnRequestTopic{Topic: "t"}
	for i := range int32(partitions) {
		commit.Partitions = append(commit.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: i})
		added.Partitions = append(added.Partitions, i)
	}
	do[*kmsg.OffsetCommitResponse](c, &kmsg.OffsetCommitRequest{
		Version: 2, Group: "g", Generation: -1, RetentionTimeMillis: -1, Topics: []kmsg.OffsetCommitRequestTopic{commit},
	})
	do[*kmsg.AddPartitionsToTxnResponse](c, &kmsg.AddPartitionsToTxnRequest{
		TransactionalID: "x", Topics: []kmsg.AddPartitionsToTxnRequestTopic{added},
	})
	joined := do[*kmsg.JoinGroupResponse](c, &kmsg.JoinGroupRequest{
		Group: "g", SessionTimeoutMillis: 10_000, ProtocolType: "other",
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "p", Metadata: make([]byte, 10_000)}},
	})
	synced := do[*kmsg.SyncGroupResponse](c, &kmsg.SyncGroupRequest{Group: "g", Generation: joined.Generation, MemberID: joined.MemberID})
	if joined.ErrorCode != 0 || synced.ErrorCode != 0 {
		f.Fatal("joining the group: errors ", joined.ErrorCode, synced.ErrorCode)
	}
}

func TestTheConnectionOverTheLimitIsClosedAndTheNextTakesAFreedPlace(t *testing.T) {
	inBubble(t, 1, map[string]string{"max.connections": "1"}, func(f *fixture) {
		first, ask := f.dial(1), unsized(&kmsg.MetadataRequest{})
		synctest.Wait()
		if f.exchange(1, ask) > 0 {
			f.Error("a second connection was served")
		}
		first.Close()
		synctest.Wait()
		if f.exchange(1, ask) == 0 {
			f.Error("the freed place was not given out")
		}
	})
}

func TestTheOldestUnreadReplyMakesWayAndTheNewestStays(t *testing.T) {
	var u unsent
	var closed []string
	add := func(name string, bytes int) func() {
		return u.add(bytes, func(error) { closed = append(closed, name) })
	}
	add("read in time", maxUnsentBytes)()
	old := add("old", maxUnsentBytes/2)
	add("young", maxUnsentBytes/2)
	add("small", 1)()
	old()
	add("vast", 2*maxUnsentBytes)()
	if !slices.Equal(closed, []string{"old", "young"}) || u.bytes != 0 {
		t.Errorf("closed %q, and %d bytes are still counted", closed, u.bytes)
	}
}
