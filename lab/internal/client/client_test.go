package client

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
)

// losingLeader is a topic of two partitions, whose second loses its leader after the metadata was read.
type losingLeader struct{ Cluster }

func (losingLeader) Clock() clock.Clock { return &clock.Wall{} }

func (losingLeader) View() (*metadata.Image, *config.Layers, error) {
	p := metadata.Partition{Leader: 1, Replicas: []int32{1}, ISR: []int32{1}}
	orders := &metadata.Topic{Name: "orders", MinISR: 1, Partitions: []metadata.Partition{p, p}}
	return &metadata.Image{Topics: map[string]*metadata.Topic{"orders": orders}}, config.Defaults(), nil
}

func (losingLeader) Send(_ context.Context, _ int32, req kmsg.Request) (kmsg.Response, error) {
	outcome := kmsg.ProduceResponseTopicPartition{BaseOffset: 7}
	if req.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Partition == 1 {
		outcome.ErrorCode = kerr.NotLeaderForPartition.Code
	}
	return &kmsg.ProduceResponse{Topics: []kmsg.ProduceResponseTopic{{Partitions: []kmsg.ProduceResponseTopicPartition{outcome}}}}, nil
}

func TestAFailureAfterAWriteIsNoRefusal(t *testing.T) {
	written, err := New(losingLeader{}, nil).ProduceWith(t.Context(), "orders", api.ProduceOptions{}, api.Record{}, api.Record{})
	if len(written) != 1 || written[0] != (api.Written{BaseOffset: 7, Count: 1}) {
		t.Errorf("written: %+v", written)
	}
	if err == nil || errors.Is(err, refusal.ErrConflict) || !strings.Contains(err.Error(), "1 of 2 records were written") {
		t.Errorf("got %v", err)
	}
}

// The partitions, of twelve, are those in which each client's own producer put the keys.
func TestEachPartitionerPlacesKeysAsItsClientDoes(t *testing.T) {
	keys := []string{"a", "7", "order-1", "customer-42", "grün"}
	for name, want := range map[string][]int32{"murmur2": {4, 3, 10, 9, 5}, "crc32": {3, 6, 7, 5, 5}, "fnv1a": {0, 6, 1, 6, 11}} {
		pick, err := NewPartitioner(name)
		if err != nil {
			t.Fatal(err)
		}
		for i, key := range keys {
			if got, _ := pick([]byte(key), 12); got != want[i] {
				t.Errorf("%s puts %q in partition %d, want %d", name, key, got, want[i])
			}
		}
	}
}
