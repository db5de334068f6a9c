package inspect

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/minikafka/minikafka/broker"
)

// processEvents is the feed of one process, which all its nodes share.
type processEvents struct {
	Node   int32
	Events []Event
}

func (in *Inspector) askEvents() question[struct{}, processEvents] {
	answer := func(_ context.Context, b *broker.Broker, _ struct{}) (processEvents, error) {
		return processEvents{b.View().Config.NodeID, in.feed.Events()}, nil
	}
	return question[struct{}, processEvents]{"feed", answer}
}

// heardEvents are those that other processes have told of. They are kept, as a process takes its feed with it when it
// dies.
type heardEvents struct {
	mu     sync.Mutex
	byNode map[int32][]Event
}

// add returns all that has been heard, with the answers in it.
func (h *heardEvents) add(answers []processEvents) []Event {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byNode == nil {
		h.byNode = map[int32][]Event{}
	}
	for _, a := range answers {
		if len(a.Events) > 0 {
			earlier := slices.DeleteFunc(h.byNode[a.Node], func(e Event) bool { return !e.At.Before(a.Events[0].At) })
			h.byNode[a.Node] = slices.Concat(earlier[max(len(earlier)-FeedCapacity, 0):], a.Events)
		}
	}
	return slices.Concat(slices.Collect(maps.Values(h.byNode))...)
}

// Events are those of every broker's process, oldest first.
func (in *Inspector) Events(ctx context.Context) []Event {
	var answers []processEvents
	if via := in.otherProcesses(); via != nil {
		answers, _ = in.askEvents().gather(ctx, in, via, struct{}{}) // The page shows which nodes are silent.
		answers = slices.DeleteFunc(answers, func(a processEvents) bool { return a.Node == via.View().Config.NodeID })
	}
	return EventsInOrder(in.feed.Events(), in.heard.add(answers))
}
