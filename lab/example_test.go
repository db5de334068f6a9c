package lab_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// In a test, lab.New(t, options) does the same and closes the cluster by itself.
func ExampleStart() {
	ctx := context.Background()
	c, err := lab.Start(ctx, lab.Options{Topics: []lab.Topic{{Name: "orders"}}})
	check(err)
	defer c.Close()

	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.DefaultProduceTopic("orders"),
		kgo.ConsumeTopics("orders"))
	check(err)
	defer client.Close()
	check(client.ProduceSync(ctx, kgo.StringRecord("book")).FirstErr())
	fmt.Printf("%s\n", client.PollFetches(ctx).Records()[0].Value)
	// Output: book
}

func ExampleCluster_Advance() {
	ctx := context.Background()
	c, err := lab.Start(ctx, lab.Options{Topics: []lab.Topic{{Name: "orders"}}})
	check(err)
	defer c.Close()
	_, err = c.Produce(ctx, "orders", lab.Record{Value: lab.Bytes("book")})
	check(err)

	events, err := c.Advance(ctx, 8*24*time.Hour)
	check(err)
	for _, e := range events {
		if e.Action == "deleted" {
			fmt.Println(e.Topic, "now begins at offset", e.NextOffset)
		}
	}
	// Output: orders now begins at offset 1
}

func ExampleCluster_AddFault() {
	c, err := lab.Start(context.Background(), lab.Options{Topics: []lab.Topic{{Name: "orders"}}})
	check(err)
	defer c.Close()
	_, err = c.AddFault(lab.Fault{API: "Produce", Topic: "orders", Error: "TOPIC_AUTHORIZATION_FAILED", Count: 1})
	check(err)

	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.DefaultProduceTopic("orders"))
	check(err)
	defer client.Close()
	fmt.Println(client.ProduceSync(context.Background(), kgo.StringRecord("book")).FirstErr() != nil, c.Faults()[0].Hits)
	// Output: true 1
}

func ExampleNode_Kill() {
	ctx := context.Background()
	c, err := lab.Start(ctx, lab.Options{Brokers: 3, Topics: []lab.Topic{
		{Name: "orders", ReplicationFactor: 3, Configs: map[string]string{"min.insync.replicas": "2"}},
	}})
	check(err)
	defer c.Close()

	check(c.Node(1).Kill(ctx))
	check(c.Node(2).Kill(ctx))
	_, err = c.Produce(ctx, "orders", lab.Record{Value: lab.Bytes("book")})
	fmt.Println("ISR:", c.Status(ctx).Partitions[0].ISR, "refused:", errors.Is(err, lab.ErrConflict))
	// Output: ISR: [3] refused: true
}
