package reading

import (
	"cmp"
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/protocol/record"
)

// Span is the offsets of a partition that a read may cover, or why that is not known.
type Span struct {
	Index      int32
	Start, End record.Offset
	Err        error
}

// What ListOffsets takes in place of a time.
const (
	Earliest = -2
	latest   = -1
)

// Spans asks each leader once for the starts of its partitions, and once for their ends. sinceMs moves a start
// forward to the first record of that time.
func Spans(ctx context.Context, source Source, t *metadata.Topic, s *api.Selection, sinceMs int64) []Span {
	var all []Span
	byLeader := map[int32][]int{}
	for index := range int32(len(t.Partitions)) {
		if s.Partition == nil || *s.Partition == index {
			leader, err := LeaderOf(t, index)
			all = append(all, Span{Index: index, Err: err})
			if err == nil {
				byLeader[leader] = append(byLeader[leader], len(all)-1)
			}
		}
	}
	for leader, places := range byLeader {
		asked := make([]int32, len(places))
		for i, at := range places {
			asked[i] = all[at].Index
		}
		// Ends first: a record that arrives between the two requests must not be missing from a lookup by time.
		ends, endsErr := listOffsets(ctx, source, leader, t, asked, latest, s.Committed)
		starts, startsErr := listOffsets(ctx, source, leader, t, asked, max(sinceMs, Earliest), s.Committed)
		for _, at := range places {
			p := &all[at]
			start, end := starts[p.Index], ends[p.Index]
			p.Start, p.End = record.Offset(start.Offset), record.Offset(end.Offset)
			p.Err = cmp.Or(endsErr, startsErr, refusal.FromKafka(cmp.Or(end.ErrorCode, start.ErrorCode), nil))
			if p.Err != nil {
				p.Err = fmt.Errorf("cannot read %s-%d: %w", t.Name, p.Index, p.Err)
			} else if p.Start < 0 { // No record is that new.
				p.Start = p.End
			}
		}
	}
	return all
}

func listOffsets(ctx context.Context, source Source, leader int32, t *metadata.Topic, indexes []int32,
	timestamp int64, committed bool,
) (map[int32]kmsg.ListOffsetsResponseTopicPartition, error) {
	req := &kmsg.ListOffsetsRequest{Version: 7, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{{Topic: t.Name}}}
	if committed {
		req.IsolationLevel = 1
	}
	for _, index := range indexes {
		req.Topics[0].Partitions = append(req.Topics[0].Partitions,
			kmsg.ListOffsetsRequestTopicPartition{Partition: index, CurrentLeaderEpoch: -1, Timestamp: timestamp})
	}
	resp, err := source.ListOffsets(ctx, leader, req)
	if err != nil {
		return nil, err
	}
	found := map[int32]kmsg.ListOffsetsResponseTopicPartition{}
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			found[p.Partition] = p
		}
	}
	if len(found) < len(indexes) { // The others would pass for empty.
		return nil, fmt.Errorf("the leader answered for %d of %d partitions", len(found), len(indexes))
	}
	return found, nil
}
