package controller

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// alteration is a change to the overrides of one topic, broker or group. The broker that forwarded it has refused
// null values and repeated keys.
type alteration struct {
	kind    kmsg.ConfigResourceType
	name    string
	edits   []config.Edit
	replace bool // The edits start from no overrides.
	dryRun  bool
}

func (d *Decision) alterConfigs(req *kmsg.AlterConfigsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.AlterConfigsResponse)
	for _, r := range req.Resources {
		a := alteration{kind: r.ResourceType, name: r.ResourceName, replace: true, dryRun: req.ValidateOnly}
		for _, c := range r.Configs {
			a.edits = append(a.edits, config.Edit{Op: config.OpSet, Key: c.Name, Value: *cmp.Or(c.Value, new(""))})
		}
		err := d.alter(a)
		resp.Resources = append(resp.Resources, kmsg.AlterConfigsResponseResource{
			ResourceType: a.kind, ResourceName: a.name, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		})
	}
	return resp
}

func (d *Decision) incrementalAlterConfigs(req *kmsg.IncrementalAlterConfigsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.IncrementalAlterConfigsResponse)
	for _, r := range req.Resources {
		a := alteration{kind: r.ResourceType, name: r.ResourceName, dryRun: req.ValidateOnly}
		for _, c := range r.Configs {
			a.edits = append(a.edits, config.Edit{Op: config.Op(c.Op), Key: c.Name, Value: *cmp.Or(c.Value, new(""))})
		}
		err := d.alter(a)
		resp.Resources = append(resp.Resources, kmsg.IncrementalAlterConfigsResponseResource{
			ResourceType: a.kind, ResourceName: a.name, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		})
	}
	return resp
}

func (d *Decision) alter(a alteration) error {
	switch {
	case a.kind == kmsg.ConfigResourceTypeBroker:
		return d.alterBroker(a)
	case a.name == "":
		return protocol.Errorf(kerr.InvalidRequest, "only brokers have a default resource; give a name")
	case a.kind == kmsg.ConfigResourceTypeTopic:
		return d.alterTopic(a)
	case a.kind == kmsg.ConfigResourceTypeGroupConfig:
		return d.alterGroup(a)
	default:
		return protocol.Errorf(kerr.InvalidRequest, "resources of type %d have no settings to alter", a.kind)
	}
}

// outcome returns the overrides after the edits, if they are valid as a whole.
func (a alteration) outcome(
	scope config.Scope, current map[string]string, validate func(map[string]string) error, invalid *kerr.Error,
) (map[string]string, error) {
	if a.replace {
		current = nil
	}
	next, err := config.Apply(scope, current, a.edits)
	if err != nil {
		return nil, protocol.Errorf(kerr.InvalidConfig, "%v", err)
	}
	if err := validate(next); err != nil {
		return nil, protocol.Errorf(invalid, "%v", err)
	}
	return next, nil
}

func (d *Decision) alterTopic(a alteration) error {
	topic := cmp.Or(d.Topics[a.name], &metadata.Topic{})
	if err := metadata.CheckTopicName(a.name); err != nil {
		if _, badEdit := config.Apply(config.ScopeTopic, nil, a.edits); badEdit == nil { // Kafka reports that first.
			return err
		}
	}
	next, err := a.outcome(config.ScopeTopic, topic.Configs, d.layers().ValidateTopic, kerr.InvalidConfig)
	if err == nil && topic.Name == "" {
		err = errNoTopic(a.name)
	}
	if err != nil || a.dryRun || maps.Equal(next, topic.Configs) {
		return err
	}
	d.Edit(metadata.Edit{TopicSettings: &metadata.TopicSettings{Topic: topic.ID, Configs: next, MinISR: topic.MinISR}})
	d.notef("topic %s now overrides %s", a.name, listSettings(next))
	return nil
}

func (d *Decision) alterGroup(a alteration) error {
	current, layers := d.GroupConfigs[a.name], d.layers()
	next, err := a.outcome(config.ScopeGroup, current, layers.ValidateGroup, kerr.InvalidConfig)
	if err != nil || a.dryRun || maps.Equal(next, current) {
		return err
	}
	if most := layers.Broker().Groups.MaxGroups; current == nil && len(d.GroupConfigs) >= most {
		return protocol.Errorf(kerr.PolicyViolation, "no more than minikafka.max.groups=%d groups may have settings", most)
	}
	d.Edit(metadata.Edit{GroupConfigs: &metadata.NamedConfigs{Name: a.name, Values: next}})
	d.notef("group %q now overrides %s", a.name, listSettings(next))
	return nil
}

func (d *Decision) alterBroker(a alteration) error {
	current, validate, subject := d.BrokerConfigs[a.name], d.layers().ValidateCluster, "the cluster default"
	if a.name != "" {
		validate, subject = d.layers().ValidateBroker, "broker "+a.name
	}
	next, err := a.outcome(config.ScopeBroker, current, validate, kerr.InvalidRequest)
	if _, set := next["min.insync.replicas"]; set && a.name != "" {
		// The eligible leader replicas are safe only while all brokers agree on it (KIP-966).
		err = protocol.Errorf(kerr.InvalidConfig, "min.insync.replicas cannot differ by broker; set the cluster default")
	}
	if err != nil || a.dryRun || maps.Equal(next, current) {
		return err
	}
	d.Edit(metadata.Edit{BrokerConfigs: &metadata.NamedConfigs{Name: a.name, Values: next}})
	d.notef("%s now sets %v", subject, slices.Sorted(maps.Keys(next))) // An unknown key's value may be a secret.
	return nil
}

func listSettings(values map[string]string) string {
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		settings = append(settings, fmt.Sprintf("%s=%.100s", key, values[key]))
	}
	return cmp.Or(strings.Join(settings, " "), "nothing")
}
