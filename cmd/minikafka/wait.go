package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/lab"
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
	Timeout lab.Duration `default:"30s" help:"Give up after this long."`
}

// Run returns once any of the brokers answers ApiVersions, which a broker does only when it is ready.
func (c *waitCommand) Run(ctx context.Context) error {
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
