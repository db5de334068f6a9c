package lab_test

import (
	"bytes"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/lab"
)

func TestADeletedTopicLooksGoneButNotAfterAReset(t *testing.T) {
	ctx, c := t.Context(), lab.New(t, lab.Options{})
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...))
	check(err)
	defer client.Close()
	wantAnswer := func(when string, want *kerr.Error) {
		t.Helper()
		req := kmsg.MetadataRequest{AllowAutoTopicCreation: true, Topics: []kmsg.MetadataRequestTopic{{Topic: new("t")}}}
		resp, err := req.RequestWith(ctx, client)
		check(err)
		if got := kerr.TypedErrorForCode(resp.Topics[0].ErrorCode); got != want {
			t.Errorf("%s: got %v, want %v", when, got, want)
		}
	}
	wantAnswer("a new name", nil)
	var snapshot bytes.Buffer
	check(c.SaveSnapshot(ctx, &snapshot))
	check(c.Reset(ctx))
	check(c.LoadSnapshot(ctx, &snapshot)) // The topic is back under the id that the reset deleted.
	for range 2 {
		check(c.DeleteTopic(ctx, "t"))
		wantAnswer("after a deletion", kerr.UnknownTopicOrPartition)
		check(c.DeleteTopic(ctx, "t"))
		check(c.Reset(ctx))
		wantAnswer("after a deletion and a reset", nil)
	}
	check(c.DeleteTopic(ctx, "t"))
	_, err = c.Produce(ctx, "t", api.Record{Value: []byte("made again")})
	check(err)
}
