package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/protocol"
)

const (
	waitInterval = 10 * time.Millisecond
	askTimeout   = time.Second // After it, the next address gets its turn.
)

type waitCommand struct {
	Address         string `arg:"" optional:"" help:"The brokers to ask, as HOST:PORT,... if not localhost:9092."`
	BootstrapServer string `env:"KAFKA_BOOTSTRAP_SERVERS" placeholder:"HOST:PORT,..." help:"The same as the argument."`

	Port    int          `placeholder:"PORT" help:"Ask this port of localhost."`
	TLS     bool         `name:"tls" help:"The listener uses TLS."`
	Timeout api.Duration `default:"30s" help:"Give up after this long, and say why."`

	Group     string `placeholder:"G" help:"Wait for this group, with --caught-up or --members."`
	CaughtUp  bool   `help:"Until it has committed every record, and its output is visible."`
	Members   *int   `placeholder:"N" help:"Until it is stable with this many members, and has its partitions."`
	Idle      bool   `help:"Until every group that is at work is caught up, as at the end of a pipeline."`
	Topic     string `placeholder:"T" help:"Wait for this topic, with --records. Or narrow --caught-up to it."`
	Partition *int32 `placeholder:"P" help:"Only this partition of the topic."`
	Records   int    `placeholder:"N" help:"Until it holds this many committed records."`
	apiFlags
}

// Run waits for what the flags name, or without any for the broker itself.
func (c *waitCommand) Run(ctx context.Context) error {
	until := api.Condition{
		Group: c.Group, CaughtUp: c.CaughtUp, Members: c.Members, Topic: c.Topic, Partition: c.Partition, Records: c.Records,
		Idle: c.Idle,
	}
	if until == (api.Condition{}) {
		return c.awaitBroker(ctx)
	}
	if c.Address != "" || c.Port != 0 {
		return errors.New("a wait for a group or a topic asks the HTTP port; give that with --http, not the Kafka address")
	}
	until.Timeout = max(c.Timeout, 1) // Zero would be the default.
	return show(ctx, &c.apiFlags, post("/v1/wait", until), func(*console.Printer, *struct{}) {})
}

// awaitBroker returns once any of the brokers answers ApiVersions, which a broker does only when it is ready.
func (c *waitCommand) awaitBroker(ctx context.Context) error {
	if c.Port != 0 {
		c.Address = cmp.Or(c.Address, fmt.Sprint("localhost:", c.Port))
	}
	addrs := strings.Split(cmp.Or(c.Address, c.BootstrapServer, "localhost:9092"), ",")
	for i, addr := range addrs {
		addrs[i] = strings.TrimSpace(addr[strings.LastIndex(addr, "/")+1:]) // Some write PLAINTEXT://HOST:PORT.
		if _, _, err := net.SplitHostPort(addrs[i]); err != nil {
			return fmt.Errorf("%q is not a broker's address; write HOST:PORT", addr)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(c.Timeout))
	defer cancel()
	var failure error
	for i := 0; ctx.Err() == nil; i++ {
		err := c.ask(ctx, addrs[i%len(addrs)])
		if err == nil {
			return nil
		}
		if failure == nil || ctx.Err() == nil {
			failure = err
		}
		time.Sleep(waitInterval)
	}
	return fmt.Errorf("no broker answered at %s within %v: %w",
		strings.Join(addrs, ","), c.Timeout, cmp.Or(failure, ctx.Err()))
}

func (c *waitCommand) ask(ctx context.Context, addr string) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	conn, err := network.OS{}.Dial(ctx, addr)
	if err != nil {
		return err
	}
	if c.TLS {
		conn = tls.Client(conn, &tls.Config{InsecureSkipVerify: true}) // It sends no secret, and trusts no answer.
	}
	client := protocol.NewClient(conn, "minikafka-wait")
	defer client.Close()
	_, err = client.Do(ctx, &kmsg.ApiVersionsRequest{})
	return err
}
