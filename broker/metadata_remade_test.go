package broker

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestADeletedTopicLooksGoneToAClientThatAsksTwice(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		client := f.dial(1)
		wantAnswer := func(when string, mayCreate bool, want *kerr.Error) {
			f.Helper()
			resp := do[*kmsg.MetadataResponse](client, &kmsg.MetadataRequest{
				Version: 12, AllowAutoTopicCreation: mayCreate, Topics: []kmsg.MetadataRequestTopic{{Topic: new("t")}},
			})
			if got := kerr.TypedErrorForCode(resp.Topics[0].ErrorCode); got != want {
				f.Errorf("%s: got %v, want %v", when, got, want)
			}
		}
		deleteTopic := func() {
			do[*kmsg.DeleteTopicsResponse](client, &kmsg.DeleteTopicsRequest{Version: 5, TopicNames: []string{"t"}})
		}
		wantAnswer("a new name", true, nil)
		wantAnswer("a new name, again", true, nil)

		deleteTopic()
		wantAnswer("after the deletion", true, kerr.UnknownTopicOrPartition)
		wantAnswer("again at once", true, kerr.UnknownTopicOrPartition)
		time.Sleep(remadeHiddenFor)
		wantAnswer("a moment later", true, nil)

		deleteTopic()
		wantAnswer("after a deletion, without creation", false, kerr.UnknownTopicOrPartition)
		f.create([]int32{1})
		wantAnswer("once it has been created on purpose", true, nil)
	})
}
