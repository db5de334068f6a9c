package reports

import (
	"context"
	"slices"
	"strconv"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
)

// TopicList is the answer of GET /v1/topics, with room for what another cluster withholds.
type TopicList struct {
	Topics  []api.Topic    `json:"topics"`
	Unknown []api.Withheld `json:"unknown,omitempty"`
}

// Topics lists those that the user may describe, with their own settings.
func (r *Reader) Topics(ctx context.Context) (*TopicList, error) {
	if err := r.loadTopics(ctx); err != nil {
		return nil, err
	}
	topics := r.sortedTopics()
	r.loadSettings(ctx, topics, func(e config.Entry) bool { return e.Source == config.SourceTopic })
	list := &TopicList{Topics: []api.Topic{}, Unknown: r.withheld()}
	for _, t := range topics {
		list.Topics = append(list.Topics, t.summary())
	}
	return list, nil
}

func (t *topic) summary() api.Topic {
	summary := api.Topic{
		Name: t.name, Partitions: int32(len(t.partitions)), ReplicationFactor: int16(len(t.partitions[0].Replicas)),
		Configs: map[string]string{},
	}
	for _, e := range t.entries {
		if e.Source == config.SourceTopic {
			summary.Configs[e.Key] = e.Value
		}
	}
	return summary
}

// Topic describes one. A client is told neither a log's end nor its followers' lag.
func (r *Reader) Topic(ctx context.Context, name string) (*api.TopicDescription, error) {
	t, err := r.loadTopic(ctx, name)
	if err != nil {
		return nil, err
	}
	r.loadSettings(ctx, []*topic{t}, everySetting)
	r.loadRanges(ctx, t.partitions)
	minISR, err := strconv.Atoi(t.value("min.insync.replicas"))
	if err != nil {
		minISR = -1
	}
	description := &api.TopicDescription{Topic: t.summary(), Unknown: r.withheld()}
	for _, p := range t.partitions {
		s := api.PartitionStatus{
			Topic: name, Partition: p.Partition, Leader: p.Leader, LeaderEpoch: p.LeaderEpoch, Replicas: p.Replicas,
			ISR: slices.Concat([]int32{}, p.ISR), Eligible: []int32{}, MinISR: minISR, Lag: map[int32]int64{},
			StartOffset: -1, HighWatermark: -1, EndOffset: -1,
		}
		if !p.lost {
			s.StartOffset, s.HighWatermark = int64(p.probe.Offsets.Start), int64(p.probe.Offsets.HighWatermark)
		}
		if p.Leader < 0 {
			s.Problem = "it has no leader; start a broker that holds it"
		} else if len(p.ISR) < min(minISR, len(p.Replicas)) {
			s.Problem = "its ISR is smaller than min.insync.replicas, so writes with acks=all are refused"
		}
		description.States = append(description.States, s)
	}
	return description, nil
}
