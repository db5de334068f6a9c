package inspect

import (
	"context"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/capacity"
	"github.com/minikafka/minikafka/internal/refusal"
)

var askConfig = question[string, api.NodeConfig]{"config", configOf}

// Config reports each value in force, its source and what it overrides: a topic's, or with no name the brokers' own.
func (in *Inspector) Config(ctx context.Context, topic string) (*api.ConfigReport, error) {
	via, err := in.nodes.NewestBroker()
	if err == nil && topic != "" {
		_, err = refusal.FindTopic(via.View().Image, topic)
	}
	if err != nil {
		return nil, err
	}
	answers, silent := askConfig.gather(ctx, in, via, topic)
	remarks := api.Remarks{Warnings: in.gatherNotices(ctx, via, topic).warnings(), SilentNodes: silent}
	return &api.ConfigReport{Topic: topic, Nodes: answers, Remarks: remarks}, nil
}

func configOf(_ context.Context, b *broker.Broker, name string) (api.NodeConfig, error) {
	view := b.View()
	var entries, defaults []config.Entry
	if name == "" {
		entries, defaults = view.Layers.DescribeBroker(), config.Defaults().DescribeBroker()
	} else if topic, err := refusal.FindTopic(view.Image, name); err == nil {
		entries, defaults = view.Layers.DescribeTopic(topic.Configs), config.Defaults().DescribeTopic(nil)
	} else {
		return api.NodeConfig{}, err
	}
	n := api.NodeConfig{Node: view.Config.NodeID}
	for _, e := range entries {
		// Kafka's list of synonyms leaves out some defaults, such as that of retention.ms.
		chain := e.Synonyms
		i := slices.IndexFunc(defaults, func(d config.Entry) bool { return d.Key == e.Key })
		if i >= 0 && !defaults[i].Null &&
			!slices.ContainsFunc(chain, func(s config.Setting) bool { return s.Source == config.SourceDefault }) {
			chain = append(chain, config.Setting{Key: e.Key, Value: defaults[i].Value, Source: config.SourceDefault})
		}
		e.Synonyms = chain
		n.Values = append(n.Values, capacity.ConfigValueOf(&e))
	}
	return n, nil
}
