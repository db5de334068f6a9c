package page_test

import (
	"testing"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestTheDateStandsBesideAnAvroTime(t *testing.T) {
	f := labtest.Start(t, lab.Options{SchemaRegistry: true}, "orders")
	const order = `{"type":"record","name":"R","fields":[{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}}]}`
	f.Must(labtest.ErrorOf(f.RegisterSchema(f.Ctx, "orders-value", lab.SchemaSource{Text: order})))
	r := lab.Record{Value: []byte(`{"at":"2026-01-31T11:00:00.25+01:00"}`)}
	f.Must(labtest.ErrorOf(f.ProduceWith(f.Ctx, "orders", lab.ProduceOptions{JSONValues: true}, r)))
	for _, path := range []string{"/topics/orders/records", "/topics/orders/0", "/topics/orders/0/0"} {
		f.Shows(path, "1769853600250")
		f.Shows(path, "at: 2026-01-31T10:00:00.25Z")
	}
}
