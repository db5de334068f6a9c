package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/protocol"
)

const (
	waitInterval = 10 * time.Millisecond
	askTimeout   = time.Second // After it, the next address gets its turn.
)

// probe asks a broker once whether it is ready. The turn counts the calls.
type probe func(ctx context.Context, turn int) error

// awaitBroker returns once the broker that is meant serves.
func (c *waitCommand) awaitBroker(ctx context.Context) error {
	isReady, err := c.chooseProbe()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(c.Timeout))
	defer cancel()
	var failure error
	for turn := 0; ctx.Err() == nil; turn++ {
		once, cancel := context.WithTimeout(ctx, askTimeout)
		err := isReady(once, turn)
		cancel()
		if err == nil {
			return nil
		}
		if failure == nil || ctx.Err() == nil {
			failure = err
		}
		time.Sleep(waitInterval)
	}
	return fmt.Errorf("no broker answered within %v: %w", c.Timeout, cmp.Or(failure, ctx.Err()))
}

// chooseProbe goes in the order of findTarget. Of two flags or two variables, the one that names a Kafka port wins.
func (c *waitCommand) chooseProbe() (probe, error) {
	if c.Port != 0 {
		c.Address = cmp.Or(c.Address, fmt.Sprint("localhost:", c.Port))
	}
	kafka := cmp.Or(c.Address, c.BootstrapServer)
	if kafka == "" && c.HTTP == "" {
		kafka = os.Getenv("KAFKA_BOOTSTRAP_SERVERS")
	}
	switch {
	case kafka != "":
		addrs, err := parseAddresses(kafka)
		return func(ctx context.Context, turn int) error { return askKafka(ctx, addrs[turn%len(addrs)], c.TLS) }, err
	case c.givenAddress() != "":
		req, err := get("/healthz").request(context.Background(), target{address: hostAndPort(c.givenAddress())})
		return func(ctx context.Context, _ int) error { return askHealth(req.WithContext(ctx)) }, err
	default:
		return c.askHome, nil
	}
}

func parseAddresses(list string) ([]string, error) {
	addrs := strings.Split(list, ",")
	for i, addr := range addrs {
		addrs[i] = strings.TrimSpace(addr[strings.LastIndex(addr, "/")+1:]) // Some write PLAINTEXT://HOST:PORT.
		if _, _, err := net.SplitHostPort(addrs[i]); err != nil {
			return nil, fmt.Errorf("%q is not a broker's address; write HOST:PORT", addr)
		}
	}
	return addrs, nil
}

// askHome looks for the broker anew each time, as it may start after the wait has.
func (c *waitCommand) askHome(ctx context.Context, turn int) error {
	broker, err := homeBroker(ctx)
	if errors.Is(err, errNoHomeBroker) {
		return askKafka(ctx, defaultKafka, c.TLS)
	}
	if err != nil || broker.Encrypted { // Such a port may turn this client away. The home says that the broker serves.
		return err
	}
	return askKafka(ctx, broker.Bootstrap[turn%len(broker.Bootstrap)], false)
}

// askKafka sends ApiVersions, which a broker answers only when it is ready.
func askKafka(ctx context.Context, addr string, encrypted bool) error {
	conn, err := network.OS{}.Dial(ctx, addr)
	if err != nil {
		return fmt.Errorf("%s: %w", addr, err)
	}
	if encrypted {
		conn = tls.Client(conn, &tls.Config{InsecureSkipVerify: true}) // It sends no secret, and trusts no answer.
	}
	client := protocol.NewClient(conn, "minikafka-wait")
	defer client.Close()
	if _, err := client.Do(ctx, &kmsg.ApiVersionsRequest{}); err != nil {
		return fmt.Errorf("%s: %w", addr, err)
	}
	return nil
}

func askHealth(req *http.Request) error {
	resp, err := send(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %d", req.URL, resp.StatusCode)
	}
	return nil
}
