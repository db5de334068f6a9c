package importer

// The copy takes the settings that decide what a log holds, so that explain gives the source's reasons. A hold on each
// topic keeps those settings from deleting anything.

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

// keepEverything is the settings of a topic whose own are not known.
func keepEverything() map[string]string {
	return map[string]string{"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
}

// isAboutReplicas reports a setting that is of no use to one node, or would stop its writes.
func isAboutReplicas(key string) bool {
	return strings.HasSuffix(key, ".replicas") || key == "unclean.leader.election.enable"
}

// isAboutLogs reports a broker key that the copy takes. None of them holds a secret.
func isAboutLogs(key string) bool {
	others := []string{
		"log.cleaner.enable", "log.cleaner.threads", "log.cleaner.backoff.ms", "log.retention.check.interval.ms",
	}
	return config.IsTopicDefault(key) && !isAboutReplicas(key) || slices.Contains(others, key)
}

// brokerSettings gives those of the first cluster, and of the first of its nodes among the sources that has any.
func (s *survey) brokerSettings() (ofBroker, ofCluster map[string]string) {
	if len(s.clusters) == 0 {
		return nil, nil
	}
	c := s.clusters[0]
	if len(s.clusters) > 1 {
		s.logger.Warn("the sources are of several clusters; the copy takes the brokers' settings of " + c.id)
	}
	var first int32
	for _, node := range s.nodes[c.id] {
		own := aboutLogs(c.brokerConfigs[fmt.Sprint(node)])
		if len(ofBroker) == 0 {
			ofBroker, first = own, node
		} else if !maps.Equal(own, ofBroker) {
			s.logger.Warn(fmt.Sprintf("brokers %d and %d had different settings; the copy takes those of %[1]d", first, node))
		}
	}
	return ofBroker, aboutLogs(c.brokerConfigs[""])
}

func aboutLogs(settings map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range settings {
		if isAboutLogs(key) {
			kept[key] = value
		}
	}
	return kept
}

// fileSettings is what a source's server.properties says about logs.
type fileSettings struct {
	stored  map[string]string // Each under a key that can be set at run time, and so kept in the metadata.
	atStart []string          // The others, as KEY=VALUE.
}

// readFileSettings looks at no other key, so the file may name listeners and key stores that are not on this machine.
func readFileSettings(path string) (f fileSettings, _ error) {
	f.stored = map[string]string{}
	if path == "" {
		return f, nil
	}
	given, err := config.ReadProperties(path)
	if err != nil {
		return f, err
	}
	given = slices.DeleteFunc(given, func(s config.Setting) bool { return !isAboutLogs(s.Key) })
	static, err := config.Load(config.Sources{Base: given})
	if err != nil {
		return f, err
	}
	for key, e := range static.TopicDefaults() {
		if e.Source == config.SourceStatic {
			f.stored[key] = e.Value
		}
	}
	for _, e := range static.Layers(nil, nil).DescribeBroker() {
		switch {
		case e.Source != config.SourceStatic || !isAboutLogs(e.Key) || config.IsTopicDefault(e.Key):
		case e.ReadOnly:
			f.atStart = append(f.atStart, e.Key+"="+e.Value)
		default:
			f.stored[e.Key] = e.Value
		}
	}
	return f, nil
}

// brokerEdits give the one node the settings of the source's brokers, in their order of precedence.
func (r *run) brokerEdits() []metadata.Edit {
	defaults := maps.Clone(r.file.stored)
	maps.Copy(defaults, r.plan.clusterConfigs)
	check := config.Defaults().ValidateCluster
	return []metadata.Edit{
		{BrokerConfigs: &metadata.NamedConfigs{Values: r.usable(defaults, check)}},
		{BrokerConfigs: &metadata.NamedConfigs{
			Name: strconv.Itoa(int(r.NodeID)), Values: r.usable(r.plan.brokerConfigs, check),
		}},
	}
}

func (r *run) topicSettings(t *topic) map[string]string {
	if !t.counted {
		return keepEverything()
	}
	settings := r.usable(t.configs, config.CheckTopic)
	settings[config.HoldKey] = "true"
	return settings
}

// usable notes the settings that it leaves out, such as those of tiered storage or of another vendor's Kafka.
func (r *run) usable(settings map[string]string, check func(map[string]string) error) map[string]string {
	kept := map[string]string{}
	for key, value := range settings {
		if isAboutReplicas(key) || check(map[string]string{key: value}) != nil {
			r.leftOut[key] = true
		} else {
			kept[key] = value
		}
	}
	return kept
}
