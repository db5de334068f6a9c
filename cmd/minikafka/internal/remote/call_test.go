package remote

import (
	"net/http"
	"testing"
)

func TestTheBrokerIsNamedOnlyWhereItMayBeTheWrongOne(t *testing.T) {
	for _, c := range []struct {
		source  source
		clients string
		status  int
		want    bool
	}{
		{fromDefault, "", http.StatusOK, false}, {fromDefault, "127.0.0.1:9092", http.StatusOK, false},
		{fromDefault, "", http.StatusNotFound, true}, {fromDefault, "localhost:40123,localhost:9092", http.StatusOK, true},
		{fromHome, "", http.StatusNotFound, false}, {fromHome, "localhost:40123", http.StatusOK, true},
		{fromUser, "localhost:40123", http.StatusNotFound, false},
	} {
		t.Setenv("KAFKA_BOOTSTRAP_SERVERS", c.clients)
		if got := (target{source: c.source}).mayBeWrong("localhost:9092,localhost:9093", c.status); got != c.want {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}
