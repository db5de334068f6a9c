package nodes

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// Spared is the topics that a reset leaves alone.
type Spared map[string]bool

// Spare finds the users' topics that match any of some patterns. A pattern may match none, as its topic may not exist
// yet. But one that was plainly meant as a regular expression is refused, since its topics would be destroyed.
func (s *Set) Spare(patterns []string) (Spared, error) {
	spared := Spared{}
	names := slices.DeleteFunc(slices.Collect(maps.Keys(s.Metadata().Topics)), metadata.IsInternal)
	for _, pattern := range patterns {
		_, malformed := path.Match(pattern, "")
		matched := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			matches, _ := path.Match(pattern, name)
			return !matches
		})
		asRegexp, err := regexp.Compile("^(?:" + pattern + ")$")
		if malformed != nil || pattern == "" || strings.ContainsAny(pattern, `^$|+()\, `) ||
			len(matched) == 0 && err == nil && slices.ContainsFunc(names, asRegexp.MatchString) {
			return nil, refusal.Invalidf("%q is not a topic's name, or a pattern such as _* or orders-?; "+
				"regular expressions and lists are not read, so give each pattern by itself", pattern)
		}
		for _, name := range matched {
			spared[name] = true
		}
	}
	return spared, nil
}

// abortOpenTransactions follows a reset, which has removed their coordinators. Nothing else would ever end them, and
// read_committed consumers of a spared topic would wait behind them for ever. Those begun since the reset go on.
func (s *Set) abortOpenTransactions(ctx context.Context, spared []string) error {
	firstNewID := s.Metadata().Origin.FirstProducerID
	for _, n := range s.nodes {
		b := n.healthy()
		if b == nil { // It was broken in the snapshot.
			continue
		}
		req := &kmsg.WriteTxnMarkersRequest{Version: 1}
		for p := range b.View().Partitions() {
			id := p.Log().ID()
			if !slices.Contains(spared, id.Topic) || p.Leads(replication.AnyEpoch) != nil {
				continue
			}
			for _, producer := range p.Log().Producers() {
				if producer.TransactionStart != record.NoOffset && producer.ID < firstNewID {
					req.Markers = append(req.Markers, kmsg.WriteTxnMarkersRequestMarker{
						ProducerID: producer.ID, ProducerEpoch: producer.Epoch, CoordinatorEpoch: max(producer.CoordinatorEpoch, 0),
						Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: id.Topic, Partitions: []int32{id.Partition}}},
					})
				}
			}
		}
		resp, err := b.Send(ctx, n.id, req)
		if err != nil {
			return err
		}
		for _, m := range resp.(*kmsg.WriteTxnMarkersResponse).Markers {
			if err := kerr.ErrorForCode(m.Topics[0].Partitions[0].ErrorCode); err != nil {
				return fmt.Errorf("cannot abort the open transaction in %s: %w", m.Topics[0].Topic, err)
			}
		}
	}
	return nil
}
