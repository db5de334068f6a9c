package inspect

import (
	"context"
	"slices"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/lab/internal/feed"
)

// askEvents is answered for a whole process, as its nodes share one feed.
func (in *Inspector) askEvents() question[struct{}, []feed.Event] {
	answer := func(context.Context, *broker.Broker, struct{}) ([]feed.Event, error) { return in.feed.Events(), nil }
	return question[struct{}, []feed.Event]{"events", answer}
}

// Events are those of every broker's process, oldest first.
func (in *Inspector) Events(ctx context.Context) []feed.Event {
	via, err := in.nodes.NewestBroker()
	if err != nil || len(in.nodes.IDs()) > 1 {
		return in.feed.Events()
	}
	answers, _ := in.askEvents().gather(ctx, in, via, struct{}{}) // The page shows which nodes are silent.
	return slices.SortedStableFunc(slices.Values(slices.Concat(answers...)), func(a, b feed.Event) int {
		return a.At.Compare(b.At)
	})
}
