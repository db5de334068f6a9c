package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/home"
)

const (
	defaultHTTP  = "127.0.0.1:8092"
	defaultKafka = "localhost:9092"
)

// target is the broker that a subcommand means.
type target struct {
	address string // Of its HTTP port, as HOST:PORT.
	token   string
	source  source
}

// source is what chose a target.
type source int

const (
	fromUser source = iota // A flag or a variable.
	fromHome
	fromDefault
)

// findTarget goes by the flag, then the variable, then the broker of this folder or project, and only where there is
// none of those by the default address.
func (f *apiFlags) findTarget(ctx context.Context) (target, error) {
	token := os.Getenv("MINIKAFKA_HTTP_TOKEN")
	if given := f.givenAddress(); given != "" {
		return target{hostAndPort(given), token, fromUser}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, home.StartPatience)
	defer cancel()
	broker, err := homeBroker(ctx)
	switch {
	case errors.Is(err, errNoHomeBroker):
		return target{defaultHTTP, token, fromDefault}, nil
	case err != nil:
		return target{}, err
	case broker.HTTP == "":
		return target{}, fmt.Errorf("the broker here, at %s, serves no HTTP, which this command needs; start it with "+
			"--http ADDR, and if its clients log in, with MINIKAFKA_HTTP_TOKEN", strings.Join(broker.Bootstrap, ","))
	default:
		return target{hostAndPort(broker.HTTP), broker.Token, fromHome}, nil
	}
}

func (f *apiFlags) givenAddress() string {
	return cmp.Or(strings.TrimSpace(f.HTTP), strings.TrimSpace(os.Getenv("MINIKAFKA_HTTP")))
}

func hostAndPort(address string) string {
	return strings.TrimSuffix(strings.TrimPrefix(address, "http://"), "/")
}

var errNoHomeBroker = errors.New("this folder has no broker of its own")

// homeBroker returns the broker of this folder or project.
func homeBroker(ctx context.Context) (*home.Broker, error) {
	h, err := home.Find()
	if err != nil {
		return nil, err
	}
	broker, err := h.Broker(ctx)
	if errors.Is(err, home.ErrDown) && !h.HasOwnBroker() {
		return nil, errNoHomeBroker
	}
	return broker, err
}

// mayBeWrong is for brokers side by side. One that the user did not name is suspect if the environment sends Kafka
// clients to another. The one at the default address is also suspect if it lacks what was asked for.
func (t target) mayBeWrong(bootstrap string, status int) bool {
	port := func(addrs string) string {
		first, _, _ := strings.Cut(addrs, ",")
		return first[strings.LastIndex(first, ":")+1:]
	}
	clients := os.Getenv("KAFKA_BOOTSTRAP_SERVERS")
	return t.source != fromUser && clients != "" && port(clients) != port(bootstrap) ||
		t.source == fromDefault && status == http.StatusNotFound
}
