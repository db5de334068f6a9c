package inspect

import (
	"context"
	"slices"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/lab/internal/inspect/reasons"
)

// traffic has a line for each topic that clients have lately used, or asked for in vain.
func (in *Inspector) traffic(ctx context.Context, isRecent func(time.Time) bool) []string {
	seen, _ := in.activity(ctx, nil)
	seen.Connections = slices.DeleteFunc(seen.Connections, func(c activity.Connection) bool {
		return !isRecent(c.LastAt) && !c.Fetching
	})
	if len(seen.Connections) == 0 {
		return nil
	}
	for i := range seen.Connections {
		c := &seen.Connections[i]
		c.WrittenTopics = slices.DeleteFunc(slices.Clone(c.WrittenTopics), func(topic string) bool {
			return !isRecent(c.WrittenAt[topic])
		})
	}
	image := in.nodes.Metadata()
	topics := map[string]*reasons.TopicUse{}
	for _, p := range in.Status(ctx).Partitions {
		if metadata.IsInternal(p.Topic) {
			continue
		}
		if topics[p.Topic] == nil {
			topics[p.Topic] = &reasons.TopicUse{}
		}
		use := topics[p.Topic]
		use.HasRecords = use.HasRecords || p.EndOffset > p.StartOffset
		use.Unknown = use.Unknown || p.EndOffset < 0
	}
	for _, made := range seen.AutoCreated {
		if t := image.TopicByID(made.TopicID); t != nil && topics[t.Name] != nil && isRecent(made.At) {
			topics[t.Name].MadeBy = &made.Who
		}
	}
	return reasons.Traffic(topics, seen.Connections, maxTroubles)
}
