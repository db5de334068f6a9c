package controller

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
)

func TestNamesMayDifferByCaseAloneUnlessADiskIgnoresIt(t *testing.T) {
	for ignoresCase, want := range map[bool]int16{false: 0, true: kerr.InvalidTopicException.Code} {
		d := Decide(&metadata.Image{}, decideWith(nil).static)
		d.Edit(metadata.Edit{Broker: &metadata.Broker{ID: 1, IgnoresCase: ignoresCase}})
		for _, names := range [][]string{{"orders", "Orders"}, {"__consumer_offsets", "ORDERS"}} {
			req := kmsg.NewPtrCreateTopicsRequest()
			for _, name := range names {
				req.Topics = append(req.Topics, kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: 1, ReplicationFactor: 1})
			}
			got := d.createTopics(req).(*kmsg.CreateTopicsResponse).Topics
			if got[0].ErrorCode != 0 || got[1].ErrorCode != want {
				t.Errorf("%v, ignoring case %t: got the codes %d and %d", names, ignoresCase, got[0].ErrorCode, got[1].ErrorCode)
			}
		}
	}
}
