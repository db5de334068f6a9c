//go:build unix

package admin

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

const (
	fromTopic   = kmsg.ConfigSourceDynamicTopicConfig
	fromBroker  = kmsg.ConfigSourceDynamicBrokerConfig
	fromCluster = kmsg.ConfigSourceDynamicDefaultBrokerConfig
	fromFile    = kmsg.ConfigSourceStaticBrokerConfig
	builtIn     = kmsg.ConfigSourceDefaultConfig

	opSet      = kmsg.IncrementalAlterConfigOpSet
	opDelete   = kmsg.IncrementalAlterConfigOpDelete
	opAppend   = kmsg.IncrementalAlterConfigOpAppend
	opSubtract = kmsg.IncrementalAlterConfigOpSubtract
)

type (
	config   = kmsg.DescribeConfigsResponseResourceConfig
	newTopic = kmsg.CreateTopicsRequestTopic
)

// resource is anything that has configs.
type resource struct {
	kind kmsg.ConfigResourceType
	name string
}

var (
	thisBroker     = resource{kmsg.ConfigResourceTypeBroker, "1"}
	clusterDefault = resource{kmsg.ConfigResourceTypeBroker, ""}
)

func topicNamed(name string) resource { return resource{kmsg.ConfigResourceTypeTopic, name} }

func text(s *string) string {
	if s == nil {
		return "<null>"
	}
	return *s
}

// split reads "key=value". A bare key has a null value.
func split(setting string) (string, *string) {
	if key, value, ok := strings.Cut(setting, "="); ok {
		return key, &value
	}
	return setting, nil
}

func spec(name string, partitions int32, replicas int16, settings ...string) newTopic {
	topic := newTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: replicas}
	for _, s := range settings {
		key, value := split(s)
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: value})
	}
	return topic
}

func createRequest(topics ...newTopic) *kmsg.CreateTopicsRequest {
	return &kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: 30_000, Topics: topics}
}

func create(e *kit.Env, topic newTopic) kmsg.CreateTopicsResponseTopic {
	e.T.Helper()
	return kit.Do[*kmsg.CreateTopicsResponse](e, 1, createRequest(topic)).Topics[0]
}

// remove deletes a topic by name. Version 5 is the last that takes a plain list of names.
func remove(e *kit.Env, name string) int16 {
	e.T.Helper()
	req := &kmsg.DeleteTopicsRequest{Version: 5, TimeoutMillis: 30_000, TopicNames: []string{name}}
	return kit.Do[*kmsg.DeleteTopicsResponse](e, 1, req).Topics[0].ErrorCode
}

func grow(e *kit.Env, topic kmsg.CreatePartitionsRequestTopic, validateOnly bool) int16 {
	e.T.Helper()
	req := &kmsg.CreatePartitionsRequest{Version: 3, TimeoutMillis: 30_000, ValidateOnly: validateOnly}
	req.Topics = append(req.Topics, topic)
	return kit.Do[*kmsg.CreatePartitionsResponse](e, 1, req).Topics[0].ErrorCode
}

func metadata(e *kit.Env, name string) kmsg.MetadataResponseTopic {
	e.T.Helper()
	req := &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: &name}}}
	return kit.Do[*kmsg.MetadataResponse](e, 1, req).Topics[0]
}

// awaitPartitions waits until a topic has exactly n partitions and serves them. Zero means that it does not exist.
func awaitPartitions(e *kit.Env, name string, n int) kmsg.MetadataResponseTopic {
	e.T.Helper()
	var topic kmsg.MetadataResponseTopic
	kit.Eventually(e.T, func() error {
		topic = metadata(e, name)
		unknown := topic.ErrorCode == kerr.UnknownTopicOrPartition.Code
		if len(topic.Partitions) != n || unknown != (n == 0) {
			return fmt.Errorf("%s has %d partitions and code %d, want %d partitions", name, len(topic.Partitions), topic.ErrorCode, n)
		}
		for p := range int32(n) {
			resp := kit.Do[*kmsg.ListOffsetsResponse](e, 1, kit.ListOffsetsRequest(name, p, -1))
			if err := kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode); err != nil {
				return err
			}
		}
		return nil
	})
	return topic
}

// settle returns once the broker shows every earlier change, so that a test can say that something did not happen.
// Changes become visible in order, so it is enough to make one more and wait for it.
func settle(e *kit.Env) {
	e.T.Helper()
	name := e.Name()
	kit.Code(e.T, "create", create(e, spec(name, 1, 1)).ErrorCode, nil)
	awaitPartitions(e, name, 1)
}

func describeRequest(r resource, keys ...string) *kmsg.DescribeConfigsRequest {
	return &kmsg.DescribeConfigsRequest{Version: 4, IncludeSynonyms: true, Resources: []kmsg.DescribeConfigsRequestResource{
		{ResourceType: r.kind, ResourceName: r.name, ConfigNames: keys},
	}}
}

// describe returns the given keys of a resource, or all of them.
func describe(e *kit.Env, r resource, keys ...string) map[string]config {
	e.T.Helper()
	resp := kit.Do[*kmsg.DescribeConfigsResponse](e, 1, describeRequest(r, keys...)).Resources[0]
	kit.Code(e.T, "describe "+r.name, resp.ErrorCode, nil)
	configs := map[string]config{}
	for _, c := range resp.Configs {
		configs[c.Name] = c
	}
	return configs
}

// awaitConfig waits until a key has a value and, if any are given, one of those sources.
func awaitConfig(e *kit.Env, r resource, key, value string, sources ...kmsg.ConfigSource) config {
	e.T.Helper()
	var c config
	kit.Eventually(e.T, func() error {
		c = describe(e, r)[key]
		if text(c.Value) != value || len(sources) > 0 && !slices.Contains(sources, c.Source) {
			return fmt.Errorf("%s of %q is %s from %v, want %s from %v", key, r.name, text(c.Value), c.Source, value, sources)
		}
		return nil
	})
	return c
}

// awaitOverrides waits until a topic's own settings, which are what kafka-configs.sh --describe prints, are exactly these.
func awaitOverrides(e *kit.Env, topic string, want ...string) {
	e.T.Helper()
	want = slices.Sorted(slices.Values(want))
	kit.Eventually(e.T, func() error {
		var got []string
		for key, c := range describe(e, topicNamed(topic)) {
			if c.Source == fromTopic {
				got = append(got, key+"="+text(c.Value))
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			return fmt.Errorf("overrides are %q, want %q", got, want)
		}
		return nil
	})
}

func alterRequest(r resource, op kmsg.IncrementalAlterConfigOp, settings ...string) *kmsg.IncrementalAlterConfigsRequest {
	res := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: r.kind, ResourceName: r.name}
	for _, s := range settings {
		key, value := split(s)
		res.Configs = append(res.Configs, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: key, Op: op, Value: value})
	}
	return &kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{res}}
}

func tryAlter(e *kit.Env, r resource, op kmsg.IncrementalAlterConfigOp, settings ...string) kmsg.IncrementalAlterConfigsResponseResource {
	e.T.Helper()
	return kit.Do[*kmsg.IncrementalAlterConfigsResponse](e, 1, alterRequest(r, op, settings...)).Resources[0]
}

func alter(e *kit.Env, r resource, op kmsg.IncrementalAlterConfigOp, settings ...string) {
	e.T.Helper()
	kit.Code(e.T, fmt.Sprint(op, settings), tryAlter(e, r, op, settings...).ErrorCode, nil)
}

// borrow sets a broker or cluster-wide key until the test ends.
func borrow(e *kit.Env, r resource, setting string) {
	e.T.Helper()
	key, _ := split(setting)
	alter(e, r, opSet, setting)
	e.T.Cleanup(func() { alter(e, r, opDelete, key); settle(e) })
}

// replace uses the older AlterConfigs.
func replace(e *kit.Env, r resource, settings ...string) int16 {
	e.T.Helper()
	res := kmsg.AlterConfigsRequestResource{ResourceType: r.kind, ResourceName: r.name}
	for _, s := range settings {
		key, value := split(s)
		res.Configs = append(res.Configs, kmsg.AlterConfigsRequestResourceConfig{Name: key, Value: value})
	}
	req := &kmsg.AlterConfigsRequest{Version: 2, Resources: []kmsg.AlterConfigsRequestResource{res}}
	return kit.Do[*kmsg.AlterConfigsResponse](e, 1, req).Resources[0].ErrorCode
}

// refused accepts either of the codes that Kafka gives for a bad config request.
func refused(e *kit.Env, what string, code int16) {
	e.T.Helper()
	if code != kerr.InvalidConfig.Code && code != kerr.InvalidRequest.Code {
		e.T.Errorf("%s: got code %d, want INVALID_CONFIG or INVALID_REQUEST", what, code)
	}
}

// launchWith starts one node from a server.properties that edit has rewritten. It does not wait.
func launchWith(t *testing.T, edit func(generated string) string) *cluster.Cluster {
	t.Helper()
	c, err := cluster.Prepare(cluster.Options{})
	kit.Must(t, err)
	t.Cleanup(c.Close)
	kit.KeepIfFailed(t, c)
	generated, err := os.ReadFile(c.Node(1).ConfigPath)
	kit.Must(t, err)
	kit.Must(t, os.WriteFile(c.Node(1).ConfigPath, []byte(edit(string(generated))), 0o644))
	kit.Must(t, c.Node(1).Launch())
	return c
}

// refusesToStart checks that a node with this extra line exits and says which key is wrong.
func refusesToStart(t *testing.T, line string) {
	t.Helper()
	node := launchWith(t, func(generated string) string { return generated + line + "\n" }).Node(1)
	if node.WaitReady(1) == nil {
		t.Fatalf("the broker serves with %q", line)
	}
	select {
	case <-node.Exited():
	default:
		t.Fatalf("the broker neither serves nor exits with %q", line)
	}
	output, err := os.ReadFile(node.LogPath)
	kit.Must(t, err)
	if key, _ := split(line); !strings.Contains(string(output), key) {
		t.Errorf("the output does not name %s:\n%s", key, node.LogTail())
	}
}

// restart stops the node cleanly and starts it again.
func restart(e *kit.Env) {
	e.T.Helper()
	kit.Must(e.T, e.Node(1).Stop())
	kit.Must(e.T, e.Node(1).Launch())
	kit.Must(e.T, e.WaitReady())
}
