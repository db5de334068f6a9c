package client

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/refusal"
)

// losingLeader is a topic of two partitions, whose second loses its leader after the metadata was read.
type losingLeader struct{ Cluster }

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
	written, err := New(losingLeader{}).Produce(t.Context(), "orders", api.Record{}, api.Record{})
	if len(written) != 1 || written[0] != (api.Written{BaseOffset: 7, Count: 1}) {
		t.Errorf("written: %+v", written)
	}
	if err == nil || errors.Is(err, refusal.ErrConflict) || !strings.Contains(err.Error(), "1 of 2 records were written") {
		t.Errorf("got %v", err)
	}
}
