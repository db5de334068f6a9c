package main

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/handoff"
	"github.com/minikafka/minikafka/lab"
)

// handOver picks the options for the clusters that the command starts. Those read minikafka.toml themselves, so they
// get what the command line says. They get the audit in any case, since the run's verdict rests on it.
func (r *runCommand) handOver(o lab.Options, flags []string) (h handoff.Options, err error) {
	h.Flags = hideSecrets(withoutChaos(flags))
	h.Audit, h.Waive = o.Audit, o.Waive
	h.NoProject = r.NoProject
	fill(&h.Brokers, o.Brokers, !r.given["brokers"])
	fill(&h.Partitioner, o.Partitioner, !r.given["partitioner"])
	fill(&h.Trace, o.Trace, !r.given["trace"])
	fill(&h.Users, o.Users, !r.given["user"])
	fill(&h.TLS, o.TLS, !r.given["tls"])
	h.Topics = o.Topics[:len(r.Topic)]
	if h.Snapshot, err = absoluteIf(r.given["snapshot"], o.Snapshot); err != nil {
		return h, err
	}
	if h.Fixtures, err = absoluteIf(r.given["fixtures"], o.Fixtures); err != nil {
		return h, err
	}
	h.Settings, err = r.sharedSettings()
	return h, err
}

func absoluteIf(given bool, path string) (string, error) {
	if !given || path == "" {
		return "", nil
	}
	return filepath.Abs(path)
}

// sharedSettings leave out those that say who and where a node is, since each cluster has its own.
func (r *runCommand) sharedSettings() (map[string]string, error) {
	settings := map[string]string{}
	if r.File != "" {
		fromFile, err := config.ReadProperties(r.File)
		if err != nil {
			return nil, err
		}
		for _, s := range fromFile {
			settings[s.Key] = s.Value
		}
	}
	for _, override := range r.Override {
		key, value, _ := strings.Cut(override, "=")
		settings[strings.TrimSpace(key)] = value
	}
	maps.DeleteFunc(settings, func(key, _ string) bool {
		identity := []string{"node.id", "broker.id", "process.roles"}
		return config.IsLocal(key) || slices.Contains(identity, key) || strings.HasPrefix(key, "controller.quorum.")
	})
	if r.KafkaVersion != "" {
		settings[config.ReleaseKey] = r.KafkaVersion
	}
	if r.SchemaRegistry.settings != nil {
		maps.Copy(settings, r.SchemaRegistry.settings)
		settings[registryListenerKey] = "127.0.0.1:0"
	}
	return settings, nil
}
