package lab

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
)

// ClientSettings gives what any client needs for this cluster: the addresses, a login, the CA, and short timers.
func (c *Cluster) ClientSettings(o ClientOptions) (*ClientSettings, error) {
	return c.nodes.ClientSettings(&c.authority, o)
}

// KgoOptions are the default ClientSettings for franz-go, followed by more options, which win.
//
//	client, err := kgo.NewClient(c.KgoOptions(kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"))...)
func (c *Cluster) KgoOptions(more ...kgo.Opt) []kgo.Opt {
	s, _ := c.ClientSettings(ClientOptions{}) // Only an option can be refused.
	ms := func(n int) time.Duration { return time.Duration(n) * time.Millisecond }
	options := []kgo.Opt{
		kgo.SeedBrokers(s.Addrs...),
		kgo.HeartbeatInterval(ms(s.HeartbeatMs)),
		kgo.AutoCommitInterval(ms(s.AutoCommitMs)),
		kgo.FetchMaxWait(ms(s.FetchWaitMs)),
		kgo.MetadataMinAge(ms(s.HeartbeatMs)), // How soon it asks again after an error.
		kgo.MetadataMaxAge(ms(s.MetadataRefreshMs)),
	}
	if trust := c.TLSConfig(); trust != nil {
		options = append(options, kgo.DialTLSConfig(trust))
	}
	options = append(options, more...)
	if s.User != "" { // Last, since franz-go logs in by the first mechanism that it is given.
		options = append(options, kgo.SASL(plain.Auth{User: s.User, Pass: s.Password}.AsMechanism()))
	}
	return options
}
