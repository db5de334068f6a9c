//go:build unix

// Package admin checks topic administration, configuration and server.properties on one node.
//
// The tests run one after another, because some change broker settings for a moment.
package admin

import (
	"testing"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestMain(m *testing.M) {
	kit.Main(m, cluster.Options{Props: map[string]string{
		"num.partitions":              "3",
		"auto.create.topics.enable":   "false",
		"log.initial.task.delay.ms":   "0",
		"log.segment.delete.delay.ms": "100",
	}})
}
