package broker

// A broker's loggers are a config resource whose values live in this process alone, until it ends (KIP-412).

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) describeLoggers() []config.Entry {
	levels := b.node.levels.All()
	var entries []config.Entry
	for _, name := range slices.Sorted(maps.Keys(levels)) {
		entries = append(entries,
			config.Entry{Key: name, Value: levels[name], Source: config.Source(kmsg.ConfigSourceDynamicBrokerLoggerConfig)})
	}
	return entries
}

func (b *Broker) alterLoggers(edits []configEdit, validateOnly bool) error {
	levels := b.node.levels
	known := levels.All()
	var steps []func()
	for _, edit := range edits {
		switch {
		case known[edit.Name] == "":
			return protocol.Errorf(kerr.InvalidConfig,
				"Logger %s does not exist! There are %v", edit.Name, slices.Sorted(maps.Keys(known)))
		case edit.Op == kmsg.IncrementalAlterConfigOpSet:
			level, err := logging.ParseLevel(*edit.Value)
			if err != nil {
				return protocol.Errorf(kerr.InvalidConfig, "%s: %v", edit.Name, err)
			}
			steps = append(steps, func() { levels.Set(edit.Name, level) })
		case edit.Op != kmsg.IncrementalAlterConfigOpDelete:
			return protocol.Errorf(kerr.InvalidRequest, "a log level can only be set or deleted")
		case edit.Name == logging.Root:
			return protocol.Errorf(kerr.InvalidRequest, "the root logger's level cannot be deleted")
		default:
			steps = append(steps, func() { levels.Unset(edit.Name) })
		}
	}
	if !validateOnly {
		for _, step := range steps {
			step()
		}
	}
	return nil
}
