package broker

import (
	"context"

	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// overtakenWatch returns a check to run after logs' starts have moved. It warns of each group that this broker
// coordinates and that retention has overtaken here, once until the group has caught up.
func (b *Broker) overtakenWatch() func(context.Context) {
	type reader struct{ group, topic string }
	var behind map[reader]bool
	return func(ctx context.Context) {
		before := behind
		behind = map[reader]bool{}
		for _, g := range b.Groups(ctx) {
			for _, o := range g.Offsets {
				l, r := b.store.Find(o.Topic, o.Partition), reader{g.ID, o.Topic}
				if l == nil || behind[r] {
					continue
				}
				w, overtaken := log.CheckCommit(g.ID, l.ID(), record.Offset(o.Offset), l.Offsets().Start)
				behind[r] = overtaken
				if overtaken && !before[r] {
					b.logger.Warn(w.Message, "partition", l.ID().String())
				}
			}
		}
	}
}
