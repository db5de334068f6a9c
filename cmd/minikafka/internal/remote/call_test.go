package remote

import (
	"net/http"
	"testing"
)

func TestTheBrokerIsNamedOnlyWhereItMayBeTheWrongOne(t *testing.T) {
	for _, c := range []struct {
		address, clients string
		status           int
		want             bool
	}{
		{"", "", http.StatusOK, false}, {"", "127.0.0.1:9092", http.StatusOK, false},
		{"", "", http.StatusNotFound, true}, {"", "localhost:40123,localhost:9092", http.StatusOK, true},
		{"127.0.0.1:8092", "localhost:40123", http.StatusNotFound, false},
	} {
		t.Setenv("KAFKA_BOOTSTRAP_SERVERS", c.clients)
		if got := (&apiFlags{HTTP: c.address}).mayBeTheWrongBroker("localhost:9092,localhost:9093", c.status); got != c.want {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}
