package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Travels reports whether a setting from a cluster's start means the same on any machine. Addresses, folders and
// secrets do not, and an archive from somebody else must not choose them.
func Travels(key string) bool {
	return !config.IsLocal(key) && slices.ContainsFunc([]string{
		"auto.create.topics.", "compression.", "default.replication.", "delete.topic.", "group.", "log.", "max.decompressed.",
		"message.", "min.insync.", "num.partitions", "offset.", "offsets.", "producer.id.", "replica.", "share.",
		"transaction.", "transactional.", "unclean.",
	}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// dropLocalSettings is done on the way in as well as out, since format 1 was written with them.
func (m *Manifest) dropLocalSettings() {
	maps.DeleteFunc(m.Settings, func(key, _ string) bool { return !Travels(key) })
	for broker, values := range m.Image.BrokerConfigs {
		values = maps.Clone(values)
		maps.DeleteFunc(values, func(key, _ string) bool { return config.IsLocal(key) })
		m.setBrokerSettings(broker, values)
	}
}

// KeepLocalSettings adds the listeners and secrets that were set at run time on the cluster that loads the archive.
func (m *Manifest) KeepLocalSettings(ours *metadata.Image) {
	for broker, values := range ours.BrokerConfigs {
		values = maps.Clone(values)
		maps.DeleteFunc(values, func(key, _ string) bool { return !config.IsLocal(key) })
		maps.Copy(values, m.Image.BrokerConfigs[broker])
		m.setBrokerSettings(broker, values)
	}
}

func (m *Manifest) setBrokerSettings(broker string, values map[string]string) {
	d := m.Image.Draft()
	d.Edit(metadata.Edit{BrokerConfigs: &metadata.NamedConfigs{Name: broker, Values: values}})
	m.Image = d.Image
}

// KeepTopicDefaults makes the topics behave as they did at the save, in a cluster that was started with other defaults.
// It adds the saved ones to the settings that are made at run time, and returns them. With oursWin, it leaves out
// those that the cluster's own settings name.
func (m *Manifest) KeepTopicDefaults(ours *config.Static, oursWin bool) (map[string]string, error) {
	saved, err := config.New(m.Settings)
	if err != nil {
		return nil, refusal.Invalidf("the snapshot cannot be loaded here: %v", err)
	}
	ourDefaults := ours.TopicDefaults()
	cluster := m.Image.BrokerConfigs[""]
	added := map[string]string{}
	for key, theirs := range saved.TopicDefaults() {
		our := ourDefaults[key]
		_, overridden := cluster[key]
		chosen := oursWin && our.Source != config.SourceDefault
		if our.Value != theirs.Value && !overridden && !chosen && Travels(key) {
			added[key] = theirs.Value
		}
	}
	all := maps.Clone(added)
	maps.Copy(all, cluster)
	m.setBrokerSettings("", all)
	if oursWin {
		return added, nil
	}
	return added, m.checkNothingExpires(saved.Broker(), ours.Broker())
}

// checkNothingExpires looks at the settings that delete what an archive holds, and cannot be changed at run time.
func (m *Manifest) checkNothingExpires(saved, ours *config.Broker) error {
	var cause string
	switch {
	case saved.Groups.OffsetsRetention > ours.Groups.OffsetsRetention && m.Image.Topics[metadata.OffsetsTopic] != nil:
		cause = fmt.Sprintf("offsets.retention.minutes=%.0f, and this cluster would expire its groups' offsets sooner",
			saved.Groups.OffsetsRetention.Minutes())
	case !saved.Cleaner.Enable && ours.Cleaner.Enable:
		cause = "log.cleaner.enable=false, and this cluster would compact its records"
	default:
		return nil
	}
	return refusal.Conflictf("the snapshot was saved with %s; start a cluster from it with "+
		"minikafka --ephemeral --snapshot FILE", cause)
}
