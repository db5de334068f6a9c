package nodes

import (
	"testing"

	"github.com/minikafka/minikafka/config"
)

func TestOnlyAnHTTPAddressThatABrokerWillTakeIsAClash(t *testing.T) {
	for _, c := range []struct {
		listener, http string
		clash          bool
	}{
		{"localhost:9000", "127.0.0.1:9002", true}, {":9000", "127.0.0.1:9000", true}, {"127.0.0.1:9000", ":9001", true},
		{"localhost:9000", "127.0.0.1:9003", false}, {"127.0.0.2:9000", "127.0.0.1:9001", false},
		{"localhost:0", "127.0.0.1:9000", false}, {"localhost:9000", "", false},
	} {
		settings, err := config.New(map[string]string{"listeners": "PLAINTEXT://" + c.listener})
		if err != nil {
			t.Fatal(err)
		}
		s := Set{options: Options{Config: settings, Brokers: 3}}
		if err := s.CheckNoClash("--http", c.http); (err != nil) != c.clash {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
