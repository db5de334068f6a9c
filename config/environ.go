package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/internal/textfile"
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

// variables are an environment, by name.
type variables map[string]string

func parseEnviron(environ []string) variables {
	env := variables{}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return env
}

// readEnviron returns the settings that the variables of Kafka's container images stand for.
func readEnviron(env variables, shared bool) ([]Setting, error) {
	var settings []Setting
	for _, origin := range slices.Sorted(maps.Keys(env)) {
		s := Setting{Key: keyOfVariable(origin), Value: env[origin], Origin: origin}
		if name := translate(secretFiles, origin); name != "" && s.Value != "" {
			s.Key, s.Value = name, filepath.Join(secretsFolder, s.Value)
			if strings.HasSuffix(name, ".password") {
				password, err := textfile.ReadFile(s.Value, maxFileBytes)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", origin, err)
				}
				s.Value = password
			}
		} else if shared && clientsAlsoHave(s.Key) && !strings.HasPrefix(origin, "KAFKA_CFG_") {
			continue
		} else if s.fromEnviron() && hasEscapes(s, env[inImage] != "") {
			s.Value = unescape(s.Value)
		}
		if meantAsSetting(s) {
			settings = append(settings, s)
		}
	}
	return settings, nil
}

// inImage is the variable by which the image's start script says that it runs.
const inImage = "MINIKAFKA_IMAGE"

// hasEscapes reports whether a variable's backslashes are those of a properties file, into which Kafka's images write
// it. In our image they always are. Elsewhere they may belong to a Windows path, a password or a pattern, and count as
// escapes only where they can be nothing else.
func hasEscapes(s Setting, image bool) bool {
	switch {
	case !strings.Contains(s.Value, `\`):
		return false
	case strings.HasSuffix(s.Key, "sasl.jaas.config") && !image:
		_, err := ParseJAAS(s.Value)
		return err != nil || strings.Contains(s.Value, "\\\n")
	default:
		addresses := strings.HasSuffix(s.Key, "listeners") || s.Key == "listener.security.protocol.map" ||
			s.Key == "controller.quorum.voters"
		return image || addresses || strings.Contains(s.Value, "-----BEGIN ") ||
			strings.Contains(s.Value, "\\\n") || strings.Contains(s.Value, "\\\r\n")
	}
}

// unescape reads a value as a properties file would give it, except that a line break by itself does not end it.
func unescape(value string) string {
	escape := regexp.MustCompile(`(?s)(?:\\u[[:xdigit:]]{4})+|\\(?:\r?\n[ \t\f]*|.|$)`)
	return escape.ReplaceAllStringFunc(value, func(match string) string {
		if match == `\` || match[1] == '\r' || match[1] == '\n' {
			return ""
		}
		if _, text, err := parseLine("key=" + match); err == nil {
			return text
		}
		return match[1:]
	})
}

// respellListenerKeys restores the underscores and dashes of a listener's or a mechanism's name, where a variable has
// a single underscore for them, as in Bitnami's KAFKA_CFG_LISTENER_NAME_SASL_PLAINTEXT_SCRAM_SHA_256_SASL_JAAS_CONFIG.
func respellListenerKeys(given []Setting) {
	names := []string{"sasl_plaintext", "sasl_ssl"}
	for _, s := range given {
		if s.Key == "listener.security.protocol.map" {
			for _, pair := range splitList(strings.ToLower(s.Value)) {
				name, _, _ := strings.Cut(pair, ":")
				names = append(names, name)
			}
		}
	}
	for i, s := range given {
		rest, ok := strings.CutPrefix(s.Key, listenerPrefix)
		if !ok || !s.fromEnviron() {
			continue
		}
		rest = strings.Replace(rest, ".scram.sha.", ".scram-sha-", 1)
		given[i].Key = listenerPrefix + rest
		for _, name := range names {
			key, ok := strings.CutPrefix(rest, strings.NewReplacer("_", ".", "-", ".").Replace(name)+".")
			key = listenerPrefix + name + "." + key
			if ok && ScopeBroker.find(key) != nil {
				given[i].Key = key
			}
		}
	}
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
