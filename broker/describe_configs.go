package broker

// DescribeConfigs, versions 1 to 4. A resource that is named twice is answered once.

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// maxDescribedGroups bounds a response. Any name is a group with settings, while topics must exist.
const maxDescribedGroups = 5000

// configResource is anything that has settings.
type configResource struct {
	kind kmsg.ConfigResourceType
	name string
}

func (b *Broker) describeConfigs(r *request, req *kmsg.DescribeConfigsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.DescribeConfigsResponse)
	resourceOf := func(asked kmsg.DescribeConfigsRequestResource) configResource {
		return configResource{asked.ResourceType, asked.ResourceName}
	}
	groups := 0
	for asked := range protocol.Distinct(req.Resources, resourceOf) {
		var entries []config.Entry
		err := r.checkConfigResource(resourceOf(asked))
		if asked.ResourceType == kmsg.ConfigResourceTypeGroupConfig {
			groups++
			if groups > maxDescribedGroups {
				err = protocol.Errorf(kerr.InvalidRequest, "one request may describe %d groups", maxDescribedGroups)
			}
		}
		if err == nil {
			entries, err = b.configEntries(r, resourceOf(asked))
		}
		r.willDescribe(len(entries))
		result := kmsg.DescribeConfigsResponseResource{
			ResourceType: asked.ResourceType, ResourceName: asked.ResourceName,
			ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		}
		for _, e := range entries {
			if len(asked.ConfigNames) == 0 || slices.Contains(asked.ConfigNames, e.Key) {
				result.Configs = append(result.Configs, describeConfig(e, req))
			}
		}
		resp.Resources = append(resp.Resources, result)
	}
	return resp
}

// checkConfigResource makes the API's check on whatever guards a resource, and refuses another broker's.
func (r *request) checkConfigResource(c configResource) error {
	if err := r.checkResourceType(c.kind); err != nil {
		return err
	}
	operation := r.api.needs.operation
	switch c.kind {
	case kmsg.ConfigResourceTypeTopic:
		if !r.may(c.name) {
			return kerr.TopicAuthorizationFailed
		}
	case kmsg.ConfigResourceTypeGroupConfig:
		if !r.allowed(onGroup(operation), c.name) {
			return kerr.GroupAuthorizationFailed
		}
	case kmsg.ConfigResourceTypeBroker, kmsg.ConfigResourceTypeBrokerLogger, kmsg.ConfigResourceTypeClientMetrics:
		if !r.allowed(onCluster(operation), clusterResource) {
			return kerr.ClusterAuthorizationFailed
		}
	default:
		return protocol.Errorf(kerr.InvalidRequest, "%d is not a type of resource", c.kind)
	}
	own := strconv.Itoa(int(r.view.Config.NodeID))
	switch {
	case c.name == "" && c.kind != kmsg.ConfigResourceTypeBroker && c.kind != kmsg.ConfigResourceTypeTopic:
		return protocol.Errorf(kerr.InvalidRequest, "only brokers have a default resource; give a name")
	case c.name != "" && c.name != own &&
		(c.kind == kmsg.ConfigResourceTypeBroker || c.kind == kmsg.ConfigResourceTypeBrokerLogger):
		return protocol.Errorf(kerr.InvalidRequest, "Unexpected broker id, expected %s, but received %q", own, c.name)
	default:
		return nil
	}
}

func (b *Broker) configEntries(r *request, c configResource) ([]config.Entry, error) {
	layers := r.view.Layers
	switch c.kind {
	case kmsg.ConfigResourceTypeTopic:
		if t := r.view.Topics[c.name]; t != nil {
			return layers.DescribeTopic(t.Configs), nil
		}
		return nil, cmp.Or[error](metadata.CheckTopicName(c.name), kerr.UnknownTopicOrPartition)
	case kmsg.ConfigResourceTypeBroker:
		if c.name == "" {
			return layers.DescribeCluster(), nil
		}
		return layers.DescribeBroker(), nil
	case kmsg.ConfigResourceTypeBrokerLogger:
		return b.describeLoggers(), nil
	case kmsg.ConfigResourceTypeGroupConfig:
		return layers.DescribeGroup(r.view.GroupConfigs[c.name]), nil
	default:
		return nil, nil // There are no client metrics subscriptions.
	}
}

func describeConfig(e config.Entry, req *kmsg.DescribeConfigsRequest) kmsg.DescribeConfigsResponseResourceConfig {
	described := kmsg.DescribeConfigsResponseResourceConfig{
		Name: e.Key, Source: kmsg.ConfigSource(e.Source), ConfigType: kmsg.ConfigType(e.Type),
		ReadOnly: e.ReadOnly, IsSensitive: e.Sensitive,
	}
	if !e.Null {
		described.Value = new(e.Value)
	}
	if req.IncludeDocumentation && e.Doc != "" {
		described.Documentation = new(e.Doc)
		if e.NoEffect {
			described.Documentation = new("No effect in minikafka. " + e.Doc)
		}
	}
	if !req.IncludeSynonyms {
		return described
	}
	for _, s := range e.Synonyms {
		synonym := kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{Name: s.Key, Source: kmsg.ConfigSource(s.Source)}
		if !e.Sensitive {
			synonym.Value = new(s.Value)
		}
		described.ConfigSynonyms = append(described.ConfigSynonyms, synonym)
	}
	return described
}
