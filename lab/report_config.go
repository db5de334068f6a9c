package lab

import (
	"context"
	"slices"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
)

// ConfigReport is the settings in force, for the brokers or for one topic. Brokers may have different defaults, so
// even a topic's are listed by node.
type ConfigReport struct {
	Topic string       `json:"topic,omitempty"`
	Nodes []NodeConfig `json:"nodes"`
	Remarks
}

// NodeConfig is the settings as one broker resolves them, by key.
type NodeConfig struct {
	Node   int32         `json:"node"`
	Values []ConfigValue `json:"values"`
}

// ConfigValue is one key. A secret has no value here, nor in its settings.
type ConfigValue struct {
	Key       string    `json:"key"`
	Value     string    `json:"value"` // In the key's own unit.
	Secret    bool      `json:"secret,omitempty"`
	NoEffect  bool      `json:"noEffect,omitempty"` // minikafka accepts the key and does nothing with it.
	Setting   Setting   `json:"setting"`            // What decides, as it was spelt.
	Overrides []Setting `json:"overrides"`          // What that beats, strongest first.
}

var configInquiry = inquiry[string, NodeConfig]{"config", configOf}

// Config reports each value in force, its source and what it overrides: a topic's, or with no name the brokers' own.
func (c *Cluster) Config(ctx context.Context, topic string) (*ConfigReport, error) {
	via, err := c.informant()
	if err == nil && topic != "" {
		_, err = findTopic(via.View().Image, topic)
	}
	if err != nil {
		return nil, err
	}
	nodes, silent := configInquiry.gather(ctx, c, via, topic)
	return &ConfigReport{topic, nodes, Remarks{c.gatherNotices(ctx, via, topic).warnings(), silent}}, nil
}

func configOf(_ context.Context, b *broker.Broker, name string) (NodeConfig, error) {
	view := b.View()
	var entries, defaults []config.Entry
	if name == "" {
		entries, defaults = view.Layers.DescribeBroker(), config.Defaults().DescribeBroker()
	} else if topic, err := findTopic(view.Image, name); err == nil {
		entries, defaults = view.Layers.DescribeTopic(topic.Configs), config.Defaults().DescribeTopic(nil)
	} else {
		return NodeConfig{}, err
	}
	n := NodeConfig{Node: view.Config.NodeID}
	for _, e := range entries {
		// Kafka's list of synonyms leaves out some defaults, such as that of retention.ms.
		chain := e.Synonyms
		i := slices.IndexFunc(defaults, func(d config.Entry) bool { return d.Key == e.Key })
		if i >= 0 && !defaults[i].Null &&
			!slices.ContainsFunc(chain, func(s config.Setting) bool { return s.Source == config.SourceDefault }) {
			chain = append(chain, config.Setting{Key: e.Key, Value: defaults[i].Value, Source: config.SourceDefault})
		}
		n.Values = append(n.Values, configValue(&e, chain))
	}
	return n, nil
}

func configValue(e *config.Entry, chain []config.Setting) ConfigValue {
	v := ConfigValue{Key: e.Key, Value: e.Value, Secret: e.Sensitive, NoEffect: e.NoEffect, Overrides: []Setting{}}
	v.Setting = settingOf(config.Setting{Key: e.Key, Value: e.Value, Source: e.Source})
	for i, s := range chain {
		if i == 0 {
			v.Setting = settingOf(s)
		} else {
			v.Overrides = append(v.Overrides, settingOf(s))
		}
	}
	return v
}
