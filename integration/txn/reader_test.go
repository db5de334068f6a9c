//go:build unix

package txn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// Batch attributes.
const transactional, control = 1 << 4, 1 << 5

// parse reads "key=value" and "value". A key with nothing after it is a tombstone.
func parse(texts ...string) (records []kit.Record) {
	for _, text := range texts {
		switch key, value, keyed := strings.Cut(text, "="); {
		case !keyed:
			records = append(records, kit.Record{Value: []byte(text)})
		case value == "":
			records = append(records, kit.Record{Key: []byte(key)})
		default:
			records = append(records, kit.KV(key, value))
		}
	}
	return records
}

// plain writes one batch outside any transaction.
func plain(e *kit.Env, topic string, records ...string) {
	e.T.Helper()
	kit.Code(e.T, "plain write", e.Produce(1, topic, kit.Batch(parse(records...)...)).ErrorCode, nil)
}

const smallSegments = "segment.bytes=1048576"

// roll closes the active segment of a topic with smallSegments. It takes two offsets, which show leaves out.
func roll(e *kit.Env, topic string) {
	e.T.Helper()
	for range 2 {
		plain(e, topic, "filler="+strings.Repeat("x", 600_000))
	}
}

// show prints records as "offset:value" or "offset:key=value".
func show(records []*kgo.Record) string {
	var words []string
	for _, r := range records {
		if r.Key == nil {
			words = append(words, fmt.Sprintf("%d:%s", r.Offset, r.Value))
		} else if string(r.Key) != "filler" {
			words = append(words, fmt.Sprintf("%d:%s=%s", r.Offset, r.Key, r.Value))
		}
	}
	return strings.Join(words, " ")
}

func fetchCommitted(e *kit.Env, topic string, offset int64) kmsg.FetchResponseTopicPartition {
	e.T.Helper()
	req := kit.FetchRequest(topic, 0, offset)
	req.IsolationLevel = 1
	p := kit.Do[*kmsg.FetchResponse](e, 1, req).Topics[0].Partitions[0]
	kit.Code(e.T, "read_committed fetch", p.ErrorCode, nil)
	return p
}

// committed is what a read_committed consumer gets from an offset on, until it can go no further.
func committed(e *kit.Env, topic string, offset int64) string {
	e.T.Helper()
	var all []*kgo.Record
	for {
		records, next := kit.Records(e.T, fetchCommitted(e, topic, offset), offset, kgo.ReadCommitted())
		if next <= offset {
			return show(all)
		}
		all, offset = append(all, records...), next
	}
}

func awaitCommitted(e *kit.Env, topic, want string) {
	e.T.Helper()
	eventuallyEqual(e.T, "read_committed", func() string { return committed(e, topic, 0) }, want)
}

// uncommitted is what a read_uncommitted consumer gets.
func uncommitted(e *kit.Env, topic string) string { e.T.Helper(); return show(e.ReadAll(1, topic)) }

// abortedIn prints a fetch's aborted transactions as "producer@first offset", in offset order.
func abortedIn(p kmsg.FetchResponseTopicPartition) string {
	var words []string
	slices.SortFunc(p.AbortedTransactions, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	for _, a := range p.AbortedTransactions {
		words = append(words, fmt.Sprint(a.ProducerID, "@", a.FirstOffset))
	}
	return strings.Join(words, " ")
}

// groupOffset prints a group's offset for partition 0, or the name of the error.
func groupOffset(e *kit.Env, group, topic string, requireStable bool) string {
	e.T.Helper()
	findCoordinator(e, 0, group)
	req := &kmsg.OffsetFetchRequest{
		Version: 7, Group: group, RequireStable: requireStable, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: topic, Partitions: []int32{0}}},
	}
	resp := settled(e, req, func(r *kmsg.OffsetFetchResponse) int16 { return r.ErrorCode })
	kit.Code(e.T, "OffsetFetch", resp.ErrorCode, nil)
	p := resp.Topics[0].Partitions[0]
	if p.ErrorCode != 0 {
		return kerr.TypedErrorForCode(p.ErrorCode).Message
	}
	return fmt.Sprint(p.Offset)
}

func awaitStableOffset(e *kit.Env, group, topic, want string) {
	e.T.Helper()
	eventuallyEqual(e.T, "stable offset", func() string { return groupOffset(e, group, topic, true) }, want)
}

// restart stops the broker, with SIGKILL or SIGTERM, and waits until it serves the topic again.
func restart(e *kit.Env, kill bool, topic string) {
	e.T.Helper()
	if kill {
		e.Node(1).Kill()
	} else {
		kit.Must(e.T, e.Node(1).Stop())
	}
	kit.Must(e.T, e.Node(1).Launch())
	kit.Must(e.T, e.WaitReady())
	kit.Eventually(e.T, func() error { return kerr.ErrorForCode(e.ListOffset(1, topic, -1).ErrorCode) })
}

func eventuallyEqual[V comparable](t testing.TB, what string, get func() V, want V) {
	t.Helper()
	kit.Eventually(t, func() error {
		if got := get(); got != want {
			return fmt.Errorf("%s: got %v, want %v", what, got, want)
		}
		return nil
	})
}
