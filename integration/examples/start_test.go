package examples

import (
	"log/slog"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/lab"
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func firstRequest(b *testing.B, addrs []string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(addrs...))
	must(b, err)
	defer client.Close()
	_, err = kmsg.NewPtrMetadataRequest().RequestWith(b.Context(), client)
	must(b, err)
}

var quiet = slog.New(slog.DiscardHandler)

// BenchmarkStart is the time from nothing to the answer to a new client's first Metadata request.
func BenchmarkStart(b *testing.B) {
	b.Run("minikafka", func(b *testing.B) {
		for b.Loop() {
			c := lab.New(b, lab.Options{Logger: quiet})
			firstRequest(b, c.Addrs())
			b.StopTimer()
			must(b, c.Close())
			b.StartTimer()
		}
	})
	b.Run("kfake", func(b *testing.B) {
		for b.Loop() {
			c, err := kfake.NewCluster(kfake.NumBrokers(1))
			must(b, err)
			firstRequest(b, c.ListenAddrs())
			b.StopTimer()
			c.Close()
			b.StartTimer()
		}
	})
}

// BenchmarkCleanSlate compares two ways from a topic with a record in it to an empty one.
func BenchmarkCleanSlate(b *testing.B) {
	for _, brokers := range []int{1, 3} {
		o := lab.Options{Brokers: brokers, Logger: quiet, Topics: []lab.Topic{{Name: "orders", ReplicationFactor: int16(brokers)}}}
		for _, way := range []string{"reset", "restart"} {
			b.Run(way+"/"+strconv.Itoa(brokers), func(b *testing.B) {
				c := lab.New(b, o)
				for b.Loop() {
					b.StopTimer()
					_, err := c.Produce(b.Context(), "orders", lab.Record{Value: lab.Bytes("book")})
					must(b, err)
					b.StartTimer()
					if way == "reset" {
						must(b, c.Reset(b.Context()))
					} else {
						must(b, c.Close())
						c = lab.New(b, o)
					}
				}
			})
		}
	}
}
