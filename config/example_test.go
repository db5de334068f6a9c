package config_test

import (
	"fmt"

	"github.com/minikafka/minikafka/config"
)

func ExampleLayers_Topic() {
	static, err := config.New(map[string]string{"log.retention.minutes": "90", "log.retention.hours": "1"})
	if err != nil {
		panic(err)
	}
	layers := static.Layers(map[string]string{"log.retention.bytes": "5000000"}, nil)
	topic := layers.Topic(map[string]string{"cleanup.policy": "compact,delete"})

	fmt.Println(topic.Retention, topic.Setting("retention.ms"))
	fmt.Println(topic.RetentionBytes, "from", topic.Setting("retention.bytes").From())
	fmt.Println(topic.Compact, topic.Delete)
	// Output:
	// 1h30m0s log.retention.minutes=90
	// 5000000 from the cluster default
	// true true
}
