package snapshot

import (
	"maps"
	"testing"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

func TestListenersAndSecretsAreDropped(t *testing.T) {
	saved := map[string]string{
		"log.retention.ms": "1", "listeners": "OPEN://0.0.0.0:9999", "listener.security.protocol.map": "OPEN:PLAINTEXT",
		"listener.name.open.plain.sasl.jaas.config": "secret", "ssl.keystore.location": "/keys", "my.token": "secret",
	}
	m := &Manifest{Image: &metadata.Image{BrokerConfigs: map[string]map[string]string{"1": saved}}}
	m.dropLocalSettings()
	if got := m.Image.BrokerConfigs["1"]; !maps.Equal(got, map[string]string{"log.retention.ms": "1"}) {
		t.Errorf("the archive keeps %v", got)
	}
	if len(saved) != 6 {
		t.Errorf("the running cluster was left with %v", saved)
	}
}

func TestTheSavedTopicDefaultsAreKeptUnlessOursWin(t *testing.T) {
	ours, err := config.New(map[string]string{"log.retention.hours": "1"})
	if err != nil {
		t.Fatal(err)
	}
	for oursWin, want := range map[bool]map[string]string{
		false: {"log.retention.ms": "604800000", "log.cleanup.policy": "compact"},
		true:  {"log.cleanup.policy": "compact"},
	} {
		m := &Manifest{Image: &metadata.Image{}, Settings: map[string]string{"log.cleanup.policy": "compact"}}
		if _, err := m.KeepTopicDefaults(ours, oursWin); err != nil || !maps.Equal(m.Image.BrokerConfigs[""], want) {
			t.Errorf("if ours win is %v: got %v, %v, want %v", oursWin, m.Image.BrokerConfigs[""], err, want)
		}
	}
}
