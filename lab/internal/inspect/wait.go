package inspect

// This file lets a test wait until its application has done something, and says why if that does not happen.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

const (
	defaultTimeout = 30 * time.Second
	// refusalsNamed is how many of a topic's latest refused requests a timeout quotes.
	refusalsNamed = 3
)

// WaitRecords reads topics.
type WaitRecords interface {
	Consume(ctx context.Context, topic string, s api.Selection) iter.Seq2[api.Record, error]
}

// Waiter waits for conditions.
type Waiter struct {
	Reports *Inspector
	Records WaitRecords
}

// Wait returns once the condition holds. At its timeout, the error has a line for each reason why it does not.
func (w Waiter) Wait(ctx context.Context, c api.Condition) (*api.Waited, error) {
	if err := checkCondition(c); err != nil {
		return nil, err
	}
	c.Timeout = cmp.Or(c.Timeout, api.Duration(defaultTimeout))
	watching, stopWatching := context.WithCancel(ctx)
	slow := make(chan []api.SlowTimer)
	go func() { slow <- w.Reports.watchTimers(watching, c) }()
	err := w.await(ctx, c)
	stopWatching()
	timers := <-slow
	for _, t := range timers {
		if errors.Is(err, refusal.ErrTimeout) {
			err = fmt.Errorf("%w\ntimer: %s", err, t.Text)
		} else {
			w.Reports.logger.Info("a wait was slow: " + t.Text)
		}
	}
	if err != nil {
		return nil, err
	}
	return &api.Waited{Timers: timers}, nil
}

// scopeOf is what a condition wants its group to be caught up in.
func scopeOf(c api.Condition) scope {
	if c.Records > 0 { // The topic is the one to count in.
		return scope{}
	}
	return scope{c.Topic, c.Partition}
}

func (w Waiter) await(ctx context.Context, c api.Condition) error {
	waiting, cancel := context.WithTimeout(ctx, time.Duration(c.Timeout))
	defer cancel()
	if c.Records > 0 { // First, as a group that is caught up before the records come is not yet done.
		if err := w.awaitRecords(ctx, c); err != nil {
			return err
		}
	}
	var group, missing string
	if c.Group == "" && !c.Idle || w.Reports.Until(waiting, "", func() bool {
		group, missing = w.missing(ctx, c)
		return missing == ""
	}) {
		return nil
	}
	lines := []string{fmt.Sprintf("after %v, %s", c.Timeout, missing)}
	if explained, err := w.Reports.ExplainGroup(ctx, group); err == nil && group != "" {
		for _, r := range explained.Reasons {
			if r.Code != api.ReasonCaughtUp || c.Members != nil { // It may have caught up since.
				lines = append(lines, fmt.Sprintf("%s: %s", r.Code, r.Text))
			}
		}
	}
	return timeout(ctx, lines)
}

// missing says what keeps a condition from holding, and which group that is about.
func (w Waiter) missing(ctx context.Context, c api.Condition) (group, missing string) {
	if c.Group != "" {
		g, err := w.Reports.measureGroup(ctx, c.Group, scopeOf(c))
		if missing := missingOf(g, err, c); missing != "" {
			return c.Group, fmt.Sprintf("group %q %s", c.Group, missing)
		}
	}
	if c.Idle {
		return w.Reports.whyNotIdle(ctx)
	}
	return "", ""
}

func checkCondition(c api.Condition) error {
	switch {
	case c.Records < 0 || c.Timeout < 0 || c.Members != nil && *c.Members < 0:
		return refusal.Invalidf("a number of members or records, and a timeout, cannot be negative")
	case c.Partition != nil && (c.Topic == "" || *c.Partition < 0):
		return refusal.Invalidf("a partition is a number from 0, and needs its topic")
	case (c.Group != "") != (c.CaughtUp || c.Members != nil), c.Group+c.Topic == "" && !c.Idle,
		c.Topic == "" && c.Records > 0, c.Topic != "" && c.Records == 0 && !c.CaughtUp:
		return refusal.Invalidf("say what to wait for: a group with caught-up or a number of members, " +
			"a topic with a number of records, or all groups with idle")
	}
	return nil
}

// timeout is the error with which a wait gives up, unless its caller has given up first.
func timeout(ctx context.Context, lines []string) error {
	return cmp.Or(ctx.Err(), refusal.Timeoutf("%s", strings.Join(lines, "\n")))
}

// missingOf completes "the group …" with what keeps a condition from holding. It is empty if nothing does.
func missingOf(g *measured, err error, c api.Condition) string {
	switch {
	case errors.Is(err, refusal.ErrNotFound) && !c.CaughtUp && *c.Members == 0:
		return ""
	case errors.Is(err, refusal.ErrNotFound):
		return "does not exist"
	case err != nil:
		return "cannot be looked at: " + err.Error()
	case c.Members != nil && len(g.Members) != *c.Members:
		return fmt.Sprintf("has %s, not %d", english.Plural(len(g.Members), "member", ""), *c.Members)
	case c.Members != nil && *c.Members > 0 && g.State != "Stable":
		return "is in the state " + g.State
	case c.Members != nil && *c.Members > 0 && !isAssigned(&g.Group):
		return "has not been assigned its partitions"
	case !c.CaughtUp || g.CaughtUp:
		return ""
	}
	return "is not caught up: " + g.behind
}

// isAssigned reports that the group has partitions, and that each one of a topic that it subscribes to has a reader.
func isAssigned(g *api.Group) bool {
	if g.Type == "classic" && g.ProtocolType != "consumer" { // Such as Connect's workers: only they can read theirs.
		return true
	}
	subscribed, assigned := map[string]bool{}, false
	for _, m := range g.Members {
		for _, topic := range m.Topics {
			subscribed[topic] = true
		}
		assigned = assigned || len(m.Assigned) > 0
	}
	return assigned &&
		!slices.ContainsFunc(g.Partitions, func(p api.GroupPartition) bool {
			// A share group that begins at latest would miss what is written before its first fetch.
			return subscribed[p.Topic] && (p.Member == "" || g.Type == api.ShareGroup && p.Committed == nil)
		})
}

func (w Waiter) awaitRecords(ctx context.Context, c api.Condition) (err error) {
	for _, err = range w.Records.Consume(ctx, c.Topic,
		api.Selection{Partition: c.Partition, Max: c.Records, Committed: true, Timeout: time.Duration(c.Timeout)}) {
		if err != nil {
			break
		}
	}
	if !errors.Is(err, refusal.ErrTimeout) {
		return err
	}
	return timeout(ctx, slices.Concat([]string{err.Error()}, w.notCommitted(ctx, c.Topic), w.refused(ctx, c.Topic)))
}

// notCommitted tells of the records that were written, and do not count.
func (w Waiter) notCommitted(ctx context.Context, topic string) (lines []string) {
	aborted, open := 0, 0
	for r := range w.Records.Consume(ctx, topic, api.Selection{}) {
		if r.Aborted {
			aborted++
		} else if r.Uncommitted {
			open++
		}
	}
	if open > 0 {
		lines = append(lines, fmt.Sprintf("%s: a transaction with %s is still open, and hides all that was written after it",
			api.ReasonOpenTransaction, english.Plural(open, "record", "")))
	}
	if aborted > 0 {
		lines = append(lines, "aborted: transactions that were rolled back wrote "+english.Plural(aborted, "record", ""))
	}
	return lines
}

func (w Waiter) refused(ctx context.Context, topic string) (lines []string) {
	trace, err := w.Reports.Trace(ctx, api.TraceFilter{Errors: true, Topic: topic})
	if err != nil {
		return nil
	}
	for _, r := range trace.Requests[max(len(trace.Requests)-refusalsNamed, 0):] {
		lines = append(lines, DescribeRefusal(&r))
	}
	return slices.Compact(lines)
}
