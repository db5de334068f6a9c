package inspect

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/log"
)

// Replica is what one copy of a partition shows beside its explanation.
type Replica struct {
	Node       int32
	Compacted  bool
	FirstDirty int64 // Compaction has been through everything below it.
	Segments   int   // Without those that await their unlink.
	// Only the node that was asked for reads records.
	Window Window
	Unread string // Why the window cannot be read.
}

// ReplicaQuery names a partition, and which records of it one node is to read.
type ReplicaQuery struct {
	Topic           string
	Partition, Node int32
	Cursor          Cursor
}

var askReplica = question[ReplicaQuery, []Replica]{"replica", replicaOf}

// Replicas describes those copies of a partition whose brokers answer.
func (in *Inspector) Replicas(ctx context.Context, q ReplicaQuery) []Replica {
	via, err := in.nodes.NewestBroker()
	if err != nil {
		return nil
	}
	answers, _ := askReplica.gather(ctx, in, via, q)
	return slices.Concat(answers...)
}

// replicaOf answers with one replica, or with none if the broker holds none.
func replicaOf(_ context.Context, b *broker.Broker, q ReplicaQuery) ([]Replica, error) {
	view := b.View()
	p, err := view.Local(view.Topics[q.Topic], q.Partition)
	if err != nil {
		return nil, nil //nolint:nilerr // Having no replica is no failure to answer.
	}
	l, stats := p.Log(), p.Log().Stats()
	r := Replica{
		Node: view.Config.NodeID, Compacted: l.Config().Compact,
		FirstDirty: int64(stats.FirstDirty), Segments: stats.Segments,
	}
	if r.Node == q.Node {
		if r.Window, err = readWindow(l, q.Cursor); errors.Is(err, log.ErrOffsetOutOfRange) { // Retention has just run.
			r.Window, err = readWindow(l, q.Cursor)
		}
		if err != nil {
			r.Unread = err.Error()
		}
	}
	return []Replica{r}, nil
}

// AwaitsUnlink reports whether a segment is deleted or replaced, and only its files remain.
func AwaitsUnlink(s *api.Segment) bool { return slices.Contains(s.Reasons, log.AwaitingUnlink) }

// DeletedWithin reports whether retention will have deleted a segment that soon.
func DeletedWithin(s *api.Segment, d time.Duration) bool {
	return s.Next == log.Deleted && time.Until(s.By) < d
}
