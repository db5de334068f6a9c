package inspect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/lab/internal/inspect/reasons"
)

// ExplainGroup gathers the facts about a group, which need not exist, and has package reasons judge them.
func (in *Inspector) ExplainGroup(ctx context.Context, id string) (*api.GroupExplanation, error) {
	via, err := in.nodes.NewestBroker()
	if err != nil {
		return nil, err
	}
	x := &api.GroupExplanation{Group: id}
	g, err := in.findGroup(ctx, via, id, scope{})
	if err != nil {
		x.Reasons = []api.Reason{{Code: api.ReasonPartitionUnavailable, Text: "The " + err.Error() + "."}}
		return x, nil
	}
	image := via.View().Image
	facts := reasons.Facts{ID: id, Topics: slices.Sorted(maps.Keys(image.Topics)), Unwritten: map[string]activity.Who{}}
	var topics []string
	if g == nil {
		facts.OtherGroups = in.groupIDs(ctx, via)
	} else {
		facts.Group, facts.Partitions, facts.Share = &g.Group, g.details, g.share
		facts.HiddenOutput = g.hiddenOutput
		for i, p := range g.Partitions {
			topics = append(topics, p.Topic)
			if g.details[i].Unreplicated {
				g.details[i].Stalled = in.whyStalled(image, p.Topic, p.Partition)
			}
			if state := image.Topics[p.Topic].Partition(p.Partition); state != nil && via.View().Config.ReadsByRack {
				inSync := func(id int32) bool { return slices.Contains(state.ISR, id) }
				g.details[i].OutOfSync = slices.DeleteFunc(slices.Clone(state.Replicas), inSync)
			}
		}
		facts.CommitsStalled = in.whyCommitsStall(via, g)
		in.findOpenTransactions(ctx, via, g)
	}
	seen, silent := in.activity(ctx, slices.Compact(topics))
	for _, made := range seen.AutoCreated {
		if t := image.TopicByID(made.TopicID); t != nil && g != nil && g.neverWritten(t.Name) {
			facts.Unwritten[t.Name] = made.Who
		}
	}
	facts.Faults = in.faultsInForce()
	facts.Chaos = in.nodes.Chaos().Report().Running
	facts.Connections, facts.Now = seen.Connections, time.Now()
	facts.SomeUnseen = slices.ContainsFunc(silent, image.IsLive)
	x.Reasons, x.SilentNodes = reasons.Group(&facts), silent
	return x, nil
}

// whyCommitsStall is whyStalled for where a group's progress is stored. A share group's is apart from its members.
func (in *Inspector) whyCommitsStall(via *broker.Broker, g *measured) string {
	image := via.View().Image
	for i, p := range g.Partitions {
		if g.Type != api.ShareGroup || g.details[i].Lag == 0 {
			continue
		}
		index := via.ShareStatePartition(g.ID, broker.TopicPartition{Topic: p.Topic, Partition: p.Partition})
		if why := in.whyStalled(image, metadata.ShareStateTopic, index); why != "" {
			return why
		}
	}
	offsets := image.Topics[metadata.OffsetsTopic]
	if offsets == nil || g.Type == api.ShareGroup && g.State == "Stable" {
		return ""
	}
	return in.whyStalled(image, offsets.Name, metadata.PartitionFor(g.ID, int32(len(offsets.Partitions))))
}

// whyStalled says what keeps a partition's high watermark from moving, with the remedy. It is empty if nothing does.
func (in *Inspector) whyStalled(image *metadata.Image, topic string, index int32) string {
	t := image.Topics[topic]
	p := t.Partition(index)
	if p == nil {
		return ""
	}
	if need := p.EffectiveMinISR(t.MinISR); len(p.ISR) < need {
		return fmt.Sprintf("the ISR of %s-%d is %v, which is fewer than min.insync.replicas=%d. Bring back a replica of %v, "+
			"or lower that setting", topic, index, p.ISR, need, p.Replicas)
	}
	for _, n := range in.nodes.States() {
		if n.ID != p.Leader && slices.Contains(p.ISR, n.ID) && n.Broker != api.Running {
			return fmt.Sprintf("broker %d is in the ISR of %s-%d, and is %s. Bring it back with minikafka node heal or "+
				"node start", n.ID, topic, index, n.Broker)
		}
	}
	return ""
}

func (m *measured) neverWritten(topic string) (empty bool) {
	for i, p := range m.Partitions {
		if p.Topic == topic {
			empty = p.HighWatermark != nil && m.details[i].End == 0
			if !empty {
				return false
			}
		}
	}
	return empty
}

// findOpenTransactions names the transaction that holds each partition's last stable offset back.
func (in *Inspector) findOpenTransactions(ctx context.Context, via *broker.Broker, g *measured) {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	var open map[int64]reasons.Transaction
	for i, p := range g.Partitions {
		detail := &g.details[i]
		state := via.View().Topics[p.Topic].Partition(p.Partition)
		if state == nil || p.HighWatermark == nil || detail.LastStable >= *p.HighWatermark {
			continue
		}
		producer, found := oldestOpenProducer(ctx, via, p.Topic,
			&api.ReplicaExplanation{Node: state.Leader, Partition: p.Partition, LastStableOffset: detail.LastStable})
		if !found {
			continue
		}
		if open == nil {
			open = in.openTransactions(ctx, via)
		}
		t := open[producer]
		t.ProducerID = producer
		detail.Transaction = &t
	}
}

// openTransactions are by producer id.
func (in *Inspector) openTransactions(ctx context.Context, via *broker.Broker) map[int64]reasons.Transaction {
	open, req := map[int64]reasons.Transaction{}, kmsg.NewPtrDescribeTransactionsRequest()
	for _, t := range unfinishedTransactions(ctx, via) {
		req.TransactionalIDs = append(req.TransactionalIDs, t.TransactionalID)
	}
	for _, b := range via.View().LiveBrokers() { // Each answers for those that it coordinates.
		resp, err := via.Send(ctx, b.ID, req)
		if err != nil {
			continue
		}
		for _, t := range resp.(*kmsg.DescribeTransactionsResponse).TransactionStates {
			if t.ErrorCode == 0 && t.StartTimestamp > 0 {
				open[t.ProducerID] = reasons.Transaction{
					ID: t.TransactionalID, Age: in.nodes.Clock().Since(time.UnixMilli(t.StartTimestamp)),
					Timeout: time.Duration(t.TimeoutMillis) * time.Millisecond,
				}
			}
		}
	}
	return open
}
