// Package foreign reads a cluster that is not ours, such as a Kafka in production, through franz-go's client. Always:
//   - Only --bootstrap-server names such a cluster. No variable and no file does, not even the one of --command-config.
//   - Every request passes the check in readonly.go on its way into the socket, so nothing is written, no topic is
//     made and no group is joined, whatever a caller asks of the client.
//   - No error holds a password.
package foreign

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Flags are embedded in each command that can read another cluster.
type Flags struct {
	BootstrapServer   string `placeholder:"HOST:PORT" help:"The Kafka cluster to read. Nothing in it is changed."`
	CommandConfig     string `placeholder:"FILE" help:"Kafka's client properties for that cluster: TLS, PLAIN or SCRAM."`
	SchemaRegistryURL string `name:"schema-registry-url" placeholder:"URL" help:"That cluster's schema registry."`
}

// Given reports whether any of the flags is set. The command must then call Connect, and leave our own broker alone.
func (f Flags) Given() bool { return f != Flags{} }

// Refusal is the answer of a command that does not take --bootstrap-server.
func Refusal(command string) error {
	return fmt.Errorf("%s does not take --bootstrap-server: minikafka never changes another cluster, and reads one only "+
		"with disk, explain TOPIC, config, consume, clone, topic list|describe and group list|describe", command)
}

// seeds returns the addresses of --bootstrap-server. As in Kafka's tools, each may begin with a protocol.
func (f Flags) seeds() ([]string, error) {
	var seeds []string
	for address := range strings.FieldsFuncSeq(f.BootstrapServer, func(r rune) bool { return r == ',' || r == ' ' }) {
		if strings.Contains(address, "@") {
			return nil, errors.New("--bootstrap-server takes HOST:PORT; put the login in the file of --command-config")
		}
		if _, rest, found := strings.Cut(address, "://"); found {
			address = rest
		}
		host, port, _ := net.SplitHostPort(address)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || host == "" {
			return nil, fmt.Errorf("--bootstrap-server takes HOST:PORT, as in kafka-1:9092, not %q", address)
		}
		seeds = append(seeds, address)
	}
	if len(seeds) == 0 {
		return nil, errors.New("name the other cluster with --bootstrap-server HOST:PORT; no file or variable names it")
	}
	return seeds, nil
}
