package reports

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/capacity"
)

// topicsPerRequest keeps an answer with all of their settings to a few MiB.
const topicsPerRequest = 500

const tieredKey = "remote.storage.enable"

// retentionKeys bear on what stays on the disk.
func retentionKeys() []string {
	return []string{
		"cleanup.policy", "retention.ms", "retention.bytes", "segment.ms", "segment.bytes", "internal.segment.bytes",
		"min.compaction.lag.ms", "max.compaction.lag.ms", tieredKey, config.HoldKey,
	}
}

func everySetting(config.Entry) bool { return true }

// loadSettings asks for some keys of each topic, or with none for all, and keeps some of the answers.
func (r *Reader) loadSettings(ctx context.Context, topics []*topic, keep func(config.Entry) bool, keys ...string) {
	for some := range slices.Chunk(topics, topicsPerRequest) {
		request := &kmsg.DescribeConfigsRequest{IncludeSynonyms: true}
		for _, t := range some {
			request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{
				ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: t.name, ConfigNames: keys,
			})
		}
		answer, err := askAny[*kmsg.DescribeConfigsResponse](ctx, r, request)
		if err != nil {
			for _, t := range some {
				r.withholdOf(t, Settings, why(err, "DescribeConfigs"))
			}
			continue
		}
		for _, described := range answer.Resources {
			if t := r.topics[described.ResourceName]; t != nil {
				r.takeSettings(t, described, keep)
			}
		}
	}
}

// askAny goes from broker to broker until one answers.
func askAny[Response kmsg.Response](ctx context.Context, r *Reader, request kmsg.Request) (answer Response, err error) {
	err = errSilent
	for _, node := range r.nodes() {
		if answer, err = ask[Response](ctx, r, node, request); err == nil {
			break
		}
	}
	return answer, err
}

func (r *Reader) takeSettings(t *topic, from kmsg.DescribeConfigsResponseResource, keep func(config.Entry) bool) {
	if err := kerr.ErrorForCode(from.ErrorCode); err != nil {
		r.withholdOf(t, Settings, why(err, "DescribeConfigs"))
		return
	}
	t.entries = []config.Entry{}
	for _, c := range from.Configs {
		if e := entryOf(c); keep(e) {
			t.entries = append(t.entries, e)
		}
	}
}

// resolveSettings leaves a topic's settings nil unless they tell what its brokers keep.
func (r *Reader) resolveSettings(t *topic) {
	switch {
	case t.entries == nil:
	case t.value(tieredKey) == "true":
		r.withholdOf(t, "retention on the brokers' disks", "tiered storage is on, which minikafka does not estimate")
	case t.value("cleanup.policy") == "" && t.value("retention.ms") == "":
		r.withholdOf(t, Settings, "the cluster does not tell them")
	default:
		t.settings = config.DescribedTopic(t.entries, nil)
	}
}

func (t *topic) value(key string) string {
	if i := slices.IndexFunc(t.entries, func(e config.Entry) bool { return e.Key == key }); i >= 0 {
		return t.entries[i].Value
	}
	return ""
}

// entryOf gives the entry one synonym at least, which is the setting that decides.
func entryOf(c kmsg.DescribeConfigsResponseResourceConfig) config.Entry {
	setting := func(key string, value *string, source kmsg.ConfigSource) config.Setting {
		s := config.Setting{Key: key, Source: config.Source(source), Origin: "the broker's static settings"}
		if !c.IsSensitive {
			s.Value = orEmpty(value)
		}
		return s
	}
	own := setting(c.Name, c.Value, c.Source)
	e := config.Entry{Key: c.Name, Value: own.Value, Null: c.Value == nil, Source: own.Source, Sensitive: c.IsSensitive}
	for _, s := range c.ConfigSynonyms {
		e.Synonyms = append(e.Synonyms, setting(s.Name, s.Value, s.Source))
	}
	if len(e.Synonyms) == 0 {
		e.Synonyms = []config.Setting{own}
	}
	if origin := hiddenOrigin(e); origin != "" {
		own.Source, own.Origin = config.SourceStatic, origin
		e.Source, e.Synonyms = own.Source, []config.Setting{own}
	}
	return e
}

// hiddenOrigin is for the topic keys that Kafka calls a default even when a broker's key in a larger unit decides them.
func hiddenOrigin(e config.Entry) string {
	const week = "604800000"
	switch {
	case e.Source != config.SourceDefault || e.Value == week:
		return ""
	case e.Key == "retention.ms":
		return "the broker's log.retention.minutes or log.retention.hours"
	case e.Key == "segment.ms":
		return "the broker's log.roll.hours"
	default:
		return ""
	}
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// Config reports each value in force, its source and what it overrides: a topic's, or with no name the brokers' own.
func (r *Reader) Config(ctx context.Context, name string) (*api.ConfigReport, error) {
	var (
		topics []*topic
		err    error
	)
	if name == "" {
		err = r.loadTopics(ctx)
	} else {
		topics = make([]*topic, 1)
		topics[0], err = r.loadTopic(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	report := &api.ConfigReport{Topic: name, Nodes: []api.NodeConfig{}}
	requests := r.forEachNode(func(node int32) kmsg.Request {
		of := kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name}
		if name == "" {
			of.ResourceType, of.ResourceName = kmsg.ConfigResourceTypeBroker, fmt.Sprint(node)
		}
		return &kmsg.DescribeConfigsRequest{IncludeSynonyms: true, Resources: []kmsg.DescribeConfigsRequestResource{of}}
	})
	askAll(ctx, r, requests, func(node int32, answer *kmsg.DescribeConfigsResponse, err error) {
		if err == nil && len(answer.Resources) == 1 {
			err = kerr.ErrorForCode(answer.Resources[0].ErrorCode)
		}
		if err != nil || len(answer.Resources) != 1 {
			r.withhold(api.Withheld{What: Settings, Why: why(cmp.Or(err, errSilent), "DescribeConfigs")})
			return
		}
		report.Nodes = append(report.Nodes, nodeConfig(node, answer.Resources[0]))
		for _, t := range topics {
			r.takeSettings(t, answer.Resources[0], everySetting)
			r.resolveSettings(t)
		}
	})
	report.Remarks = r.remarks(r.warnings(topics, nil))
	return report, nil
}

func nodeConfig(node int32, from kmsg.DescribeConfigsResponseResource) api.NodeConfig {
	n := api.NodeConfig{Node: node, Values: []api.ConfigValue{}}
	for _, c := range from.Configs {
		e := entryOf(c)
		n.Values = append(n.Values, capacity.ConfigValueOf(&e))
	}
	slices.SortFunc(n.Values, func(a, b api.ConfigValue) int { return cmp.Compare(a.Key, b.Key) })
	return n
}
