//go:build unix

package rig

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
)

// A correct broker never trips the checker, so it is tried here on histories that are known to be wrong.
func TestTheCheckerRejectsBadHistories(t *testing.T) {
	for _, c := range []struct {
		name string
		log  []string
		seen []sighting
		good bool
	}{
		{"two producers interleaved", []string{"0 0", "1 0", "0 1"}, []sighting{{0, 0, "0 0"}, {0, 2, "0 1"}}, true},
		{"lost from the end", []string{"0 0"}, []sighting{{0, 1, "0 1"}}, false},
		{"lost from the middle", []string{"0 0", "0 2"}, nil, false},
		{"written twice", []string{"0 0", "0 0"}, nil, false},
		{"reordered", []string{"0 1", "0 0"}, nil, false},
		{"two values at one offset", []string{"0 0"}, []sighting{{0, 0, "1 0"}}, false},
		{"delivered twice", []string{"0 0"}, []sighting{{0, 0, "0 0"}, {0, 0, "0 0"}}, false},
	} {
		logs := make([][]*kgo.Record, 1)
		for offset, key := range c.log {
			logs[0] = append(logs[0], &kgo.Record{Offset: int64(offset), Key: []byte(key)})
		}
		err := errors.Join(inOrderOnce(logs), new(history).agrees("seen", &c.seen, logs))
		kit.Equal(t, c.name+" is accepted", err == nil, c.good)
	}
}
