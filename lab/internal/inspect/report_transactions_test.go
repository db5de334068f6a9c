package inspect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

func TestExplainNamesTheOpenTransaction(t *testing.T) {
	r := newReported(t, lab.Options{Brokers: 3}, "orders:1:3:cleanup.policy=compact")
	producer := r.Client(kgo.TransactionalID("billing-7"))
	r.Must(producer.BeginTransaction())
	r.Must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Key: []byte("k")}).FirstErr())
	_, err := r.Compact(t.Context(), "orders")
	r.Must(err)
	if said := fmt.Sprint(r.explain(nil).Replicas[0].Segments); !strings.Contains(said, `transactional.id "billing-7"`) {
		t.Errorf("the id is not in: %s", said)
	}
}
