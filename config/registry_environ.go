package config

// The variables with which compose files set up a schema registry.

import (
	"slices"
	"strings"
)

const registryPrefix = "SCHEMA_REGISTRY_"

// registryVariables pair a variable, without its prefix, with a key under minikafka.schema.registry. A later one wins.
var registryVariables = [][2]string{
	{"AVRO_COMPATIBILITY_LEVEL", "compatibility.level"},
	{"SCHEMA_COMPATIBILITY_LEVEL", "compatibility.level"},
	{"ACCESS_CONTROL_ALLOW_ORIGIN", "allowed.origins"},
	{"ACCESS_CONTROL_ALLOW_METHODS", "allowed.methods"},
	{"LISTENERS", "listener"},
}

// registrySetting returns the setting that a variable stands for, if it is honoured.
func registrySetting(name, value string) (_ Setting, honoured bool) {
	key := translate(registryVariables, strings.TrimPrefix(name, registryPrefix))
	value = strings.Trim(value, " \t\r\"'") // Compose keeps the quotes of an entry in a list.
	honoured = key != ""
	if key == "listener" {
		value, honoured = strings.CutPrefix(strings.TrimSuffix(value, "/"), "http://")
		honoured = honoured && !strings.Contains(value, ",")
	}
	return Setting{Key: "minikafka.schema.registry." + key, Value: value, Origin: name}, honoured
}

// registrySettings are those that the honoured variables stand for.
func registrySettings(env variables) (settings []Setting) {
	for _, pair := range registryVariables {
		name := registryPrefix + pair[0]
		if s, honoured := registrySetting(name, env[name]); honoured && s.Value != "" {
			settings = append(settings, s)
		}
	}
	return settings
}

// registryRemedy says why a variable is not honoured. It is empty for one that is, and for one that is a client's.
func registryRemedy(name, value string, registryIsOn bool) string {
	rest, isRegistrys := strings.CutPrefix(name, registryPrefix)
	hasPrefix := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(rest, prefix) })
	}
	_, honoured := registrySetting(name, value)
	switch {
	case !isRegistrys, value == "", hasPrefix("URL", "API_", "BASIC_AUTH_", "USER", "PASSWORD"):
		return ""
	case hasPrefix("SERVICE_", "PORT_"), strings.HasPrefix(value, "tcp://"): // Kubernetes injects these.
		return ""
	case !registryIsOn && honoured:
		return "the schema registry is off; turn it on with --schema-registry or KAFKA_MINIKAFKA_SCHEMA_REGISTRY_ENABLE=true"
	case !registryIsOn, honoured:
		return ""
	case rest == "ACCESS_CONTROL_ALLOW_HEADERS", rest == "MODE_MUTABILITY" && strings.EqualFold(value, "true"):
		return "" // It allows every header, and its mode can always change.
	case rest == "LISTENERS":
		return "the registry has one listener, as in http://0.0.0.0:8081, and takes TLS from the broker's"
	case hasPrefix("KAFKASTORE_", "KAFKA_", "HOST_NAME", "ADVERTISED_HOSTNAME"):
		return "the registry is part of this broker, and keeps its schemas in the topic _schemas"
	case hasPrefix("AUTHENTICATION_", "SSL_", "CLIENT_AUTHENTICATION"):
		return "the registry takes the logins and the TLS of the broker's listeners"
	case hasPrefix("LOG4J_", "DEBUG"):
		return "use --log-level"
	default:
		return "the registry has no such setting"
	}
}
