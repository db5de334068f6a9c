package foreign

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
)

const (
	dialTimeout    = 3500 * time.Millisecond // The client tries twice, and both must fit in connectTimeout.
	connectTimeout = 8 * time.Second         // For the first answer, from any of the addresses.
	retryTimeout   = 5 * time.Second         // A request that keeps failing is given up after this.
)

// Cluster is a connection to another cluster. Kafka makes __consumer_offsets when it is first asked for a group's
// coordinator, so ask only about groups that ListGroups has shown.
type Cluster struct {
	*kgo.Client
	Registry *Registry // Nil without --schema-registry-url.

	seeds    []string
	security security
}

// Connect returns once a broker has accepted the login and answered. The caller closes the cluster.
func (f Flags) Connect(ctx context.Context) (*Cluster, error) {
	seeds, err := f.seeds()
	if err != nil {
		return nil, err
	}
	p, err := readProperties(f.CommandConfig)
	if err != nil {
		return nil, fmt.Errorf("--command-config: %w", err)
	}
	c := &Cluster{seeds: seeds}
	if c.security, err = p.security(); err != nil {
		return nil, fmt.Errorf("%s: %w", f.CommandConfig, err)
	}
	if c.Registry, err = newRegistry(f.SchemaRegistryURL, p); err != nil {
		return nil, err
	}
	if c.Client, err = c.NewClient(); err != nil {
		return nil, err
	}
	if err := c.greet(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// NewClient returns one more client, as for consuming. It too can only read. The caller closes it.
func (c *Cluster) NewClient(options ...kgo.Opt) (*kgo.Client, error) {
	all := slices.Concat([]kgo.Opt{kgo.RetryTimeout(retryTimeout)}, options, []kgo.Opt{
		kgo.SeedBrokers(c.seeds...), kgo.Dialer(c.dial), kgo.DisableClientMetrics(),
		kgo.ClientID("minikafka"), kgo.SoftwareNameAndVersion("minikafka", api.Version),
	})
	if c.security.mechanism != nil {
		all = append(all, kgo.SASL(c.security.mechanism))
	}
	return kgo.NewClient(all...)
}

func (c *Cluster) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, &dialError{address: address, cause: err}
	}
	if c.security.tls == nil {
		return readOnlyConn{conn}, nil
	}
	host, _, _ := net.SplitHostPort(address)
	encrypted := tls.Client(conn, c.security.tls.forHost(host))
	if err := encrypted.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, &dialError{address: address, cause: err, handshake: true}
	}
	return readOnlyConn{encrypted}, nil
}

// greet asks all the addresses at once, so that one which is down does not use up the time of the others.
func (c *Cluster) greet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	seeds := c.SeedBrokers()
	outcomes := make(chan error, len(seeds))
	for _, seed := range seeds {
		go func() {
			_, err := seed.Request(ctx, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}})
			outcomes <- err
		}()
	}
	var telling error
	for range seeds {
		var err error
		select {
		case err = <-outcomes:
		case <-ctx.Done(): // The client does not watch the context while it opens a connection.
			err = ctx.Err()
		}
		if err == nil {
			return nil
		}
		if telling == nil || unreachable(telling) && ctx.Err() == nil {
			telling = err // What a broker said tells more than an address where there is none.
		}
	}
	return c.Explain(telling)
}
