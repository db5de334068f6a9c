package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// aliases are variables whose names do not spell their keys.
var aliases = [][2]string{
	{"CLUSTER_ID", "minikafka.cluster.id"},
	{"KAFKA_CLUSTER_ID", "minikafka.cluster.id"},
	{"KAFKA_KRAFT_CLUSTER_ID", "minikafka.cluster.id"},
	{"MINIKAFKA_HTTP_TOKEN", "minikafka.http.token"},
}

// secretFiles are the variables of the apache/kafka and cp-kafka images that name a file in secretsFolder.
var secretFiles = [][2]string{
	{"KAFKA_SSL_KEYSTORE_FILENAME", "ssl.keystore.location"},
	{"KAFKA_SSL_TRUSTSTORE_FILENAME", "ssl.truststore.location"},
	{"KAFKA_SSL_KEY_CREDENTIALS", "ssl.key.password"},
	{"KAFKA_SSL_KEYSTORE_CREDENTIALS", "ssl.keystore.password"},
	{"KAFKA_SSL_TRUSTSTORE_CREDENTIALS", "ssl.truststore.password"},
}

const secretsFolder = "/etc/kafka/secrets"

// readEnviron returns the settings that the variables of Kafka's container images stand for.
func readEnviron(environ []string) ([]Setting, error) {
	var settings []Setting
	for _, variable := range slices.Sorted(slices.Values(environ)) {
		origin, value, _ := strings.Cut(variable, "=")
		s := Setting{Key: keyOfVariable(origin), Value: value, Origin: origin}
		if name := translate(secretFiles, origin); name != "" && value != "" {
			s.Key, s.Value = name, filepath.Join(secretsFolder, value)
			if strings.HasSuffix(name, ".password") {
				password, err := os.ReadFile(s.Value)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", origin, err)
				}
				s.Value = string(password)
			}
		}
		if meantAsSetting(s) {
			settings = append(settings, s)
		}
	}
	return settings, nil
}

func translate(pairs [][2]string, from string) string {
	for _, pair := range pairs {
		if pair[0] == from {
			return pair[1]
		}
	}
	return ""
}

// keyOfVariable reads _ as a dot, __ as an underscore and ___ as a dash.
func keyOfVariable(variable string) string {
	name, ok := strings.CutPrefix(variable, "KAFKA_")
	if alias := translate(aliases, variable); alias != "" || !ok {
		return alias
	}
	name = strings.TrimPrefix(name, "CFG_") // Bitnami's.
	return strings.NewReplacer("___", "-", "__", "_", "_", ".").Replace(strings.ToLower(name))
}

// meantAsSetting tells settings, misspelt ones included, from the many other variables that begin with KAFKA_:
// those of Kafka's scripts, of applications, and the ones that Kubernetes injects for a service called kafka.
func meantAsSetting(s Setting) bool {
	if s.Key == "" || s.Key == "port" {
		return false
	}
	if d := ScopeBroker.find(s.Key); d != nil {
		// Compose turns a variable that the shell lacks into an empty one.
		_, err := d.parse(s.Value)
		return s.Value != "" || err == nil
	}
	return strings.HasPrefix(s.Origin, "KAFKA_CFG_") || strings.HasPrefix(s.Key, listenerPrefix) ||
		s.Key == "zookeeper.connect" || translate(removed, s.Key) != "" || mistypedKey(s.Key) != ""
}

func (s Setting) fromEnviron() bool { return strings.HasPrefix(s.Origin, "KAFKA_") }
