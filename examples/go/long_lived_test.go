package orders_test

import (
	"testing"

	"github.com/minikafka/minikafka/lab"
)

// One application serves all the subtests, and each of them sees only its own records.
func TestOneApplicationServesEverySubtest(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Topics: []lab.Topic{{Name: "orders"}, {Name: "invoices"}}, Audit: true})
	startBilling(t, c)
	must(t, c.Wait(t.Context(), lab.Condition{Group: "billing", Members: new(1)}))

	for _, customer := range []string{"ann", "bob"} {
		t.Run(customer, func(t *testing.T) {
			c.Test(t)
			_, err := c.Produce(t.Context(), "orders", lab.Record{Key: []byte(customer)})
			must(t, err)
			must(t, c.Wait(t.Context(), lab.Condition{Idle: true}))

			invoiced := ""
			for r, err := range c.Consume(t.Context(), "invoices", lab.Selection{}) {
				must(t, err)
				invoiced += string(r.Key)
			}
			if invoiced != customer {
				t.Errorf("the invoices are for %q", invoiced)
			}
			must(t, c.ExpectEmpty(t.Context(), "orders.DLT"))
		})
	}
}
