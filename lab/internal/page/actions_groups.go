package page

import (
	"context"
	"fmt"

	"github.com/minikafka/minikafka/api"
)

func (s *site) resetGroup(f *fields) action {
	id := f.Get("group")
	to := api.GroupReset{To: f.word("to")}
	if topic := f.word("topic"); topic != "" {
		to.Topics = []string{topic}
	}
	return action{
		command: command("group reset", flag("to", to.To), flags("topic", to.Topics), operand(id)),
		warn: always(fmt.Sprintf("The group's committed offsets move to %s, so it reads records again or skips them. "+
			"Where it stands now is not kept.", to.To)),
		check: func(ctx context.Context) error { return s.Groups().CheckReset(ctx, id, to) },
		run: func(ctx context.Context) (string, error) {
			g, err := s.Groups().Reset(ctx, id, to)
			if err != nil || g.Lag == nil {
				return "the offsets have moved", err
			}
			return fmt.Sprintf("the offsets have moved, and the lag is %d", *g.Lag), nil
		},
	}
}

func (s *site) evict(f *fields) action {
	id := f.Get("group")
	member := f.Get("member")
	return action{command: command("group evict", operand(id, member)), run: func(ctx context.Context) (string, error) {
		_, err := s.Groups().Evict(ctx, id, member)
		return "evicted; a client that still runs will join again", err
	}}
}

func (s *site) rebalance(f *fields) action {
	id := f.Get("group")
	return action{command: command("group rebalance", operand(id)), run: func(ctx context.Context) (string, error) {
		_, err := s.Groups().Rebalance(ctx, id)
		return "done", err
	}}
}

func (s *site) deleteGroup(f *fields) action {
	id := f.Get("group")
	return action{
		command: command("group delete", operand(id)),
		warn:    always("This deletes the group with its committed offsets, for good."),
		check:   func(ctx context.Context) error { return s.Groups().CheckDelete(ctx, id) },
		run:     func(ctx context.Context) (string, error) { return "deleted", s.Groups().Delete(ctx, id) },
		next:    "/groups",
	}
}
