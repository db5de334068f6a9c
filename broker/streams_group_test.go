package broker

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestABadTopicNameIsNamedBeforeTheOtherFaultsOfAStreamsHeartbeat(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		for topic, want := range map[string]*kerr.Error{"no/good": kerr.StreamsInvalidTopology, "good": kerr.InvalidRequest} {
			resp := do[*kmsg.StreamsGroupHeartbeatResponse](f.dial(1), &kmsg.StreamsGroupHeartbeatRequest{
				Group: "g", Topology: &kmsg.StreamsGroupHeartbeatRequestTopology{
					Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SourceTopics: []string{topic}}},
				},
			})
			f.want("the error without a member id, for "+topic, resp.ErrorCode, want.Code)
		}
	})
}
