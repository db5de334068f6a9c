package config

// What the container images do with variables that spell no key of Kafka's.

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// impliedSettings are those that the Bitnami and wurstmeister images derive. A key that is given beats them.
func impliedSettings(env variables, l logins, given []Setting) (implied []Setting) {
	isGiven := func(key string) bool { return slices.ContainsFunc(given, func(s Setting) bool { return s.Key == key }) }
	imply := func(origin, key, value string) {
		if value != "" && !isGiven(key) {
			implied = append(implied, Setting{Key: key, Value: value, Origin: origin})
		}
	}
	if l.origin == "KAFKA_CLIENT_USERS" && (l.sections[serverSection] != nil || l.controller != nil) {
		imply(l.origin, "sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512")
	}
	for _, key := range []string{"ssl.keystore.password", "ssl.key.password", "ssl.truststore.password"} {
		imply("KAFKA_CERTIFICATE_PASSWORD", key, env["KAFKA_CERTIFICATE_PASSWORD"])
	}
	imply("KAFKA_TLS_CLIENT_AUTH", "ssl.client.auth", env["KAFKA_TLS_CLIENT_AUTH"])
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if listener := clientAuthListener(name); listener != "" {
			imply(name, listenerPrefix+strings.ToLower(listener)+".ssl.client.auth", env[name])
		}
	}
	const origin = "KAFKA_ADVERTISED_HOST_NAME"
	if host := env[origin]; host != "" && !isGiven("listeners") && !isGiven("advertised.listeners") {
		port := "9092"
		if _, err := strconv.Atoi(env["KAFKA_PORT"]); err == nil { // Kubernetes puts a URL there.
			port = env["KAFKA_PORT"]
		}
		imply(origin, "listeners", "PLAINTEXT://:"+port)
		imply(origin, "advertised.listeners", "PLAINTEXT://"+host+":"+cmp.Or(env["KAFKA_ADVERTISED_PORT"], port))
	}
	return implied
}

// clientAuthListener is the NAME of KAFKA_TLS_NAME_CLIENT_AUTH, and is empty for any other variable.
func clientAuthListener(variable string) string {
	rest, isTLS := strings.CutPrefix(variable, "KAFKA_TLS_")
	name, isClientAuth := strings.CutSuffix(rest, "_CLIENT_AUTH")
	if !isTLS || !isClientAuth {
		return ""
	}
	return name
}

// withImplied puts the implied settings under the given ones, and drops the older keys that they have honoured.
func withImplied(implied, given []Setting) []Setting {
	if slices.ContainsFunc(implied, func(s Setting) bool { return s.Key == "advertised.listeners" }) {
		given = slices.DeleteFunc(given, func(s Setting) bool {
			return s.Origin == "KAFKA_ADVERTISED_HOST_NAME" || s.Origin == "KAFKA_ADVERTISED_PORT"
		})
	}
	return append(implied, given...)
}

// notHonoured says what to do in place of a variable that an image acts on. It is empty for any other variable.
func notHonoured(name, value string) string {
	hasPrefix := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	switch {
	case value == "", clientAuthListener(name) != "":
		return ""
	case strings.HasSuffix(name, "_COMMAND") && hasPrefix("KAFKA_", "HOSTNAME_", "BROKER_ID_", "PORT_", "RACK_"),
		name == "CUSTOM_INIT_SCRIPT":
		return "minikafka runs no commands; set the value itself"
	case strings.HasSuffix(name, "_FILE") && hasPrefix("KAFKA_CLIENT_", "KAFKA_INTER_BROKER_", "KAFKA_CONTROLLER_",
		"KAFKA_CERTIFICATE_"):
		return "set the value itself, or read the file through config.providers"
	case hasPrefix("KAFKA_JMX_", "JMX_PORT"), name == "KAFKA_OPTS" && strings.Contains(value, "-javaagent"):
		return "there is no JVM; the HTTP listener serves /metrics"
	case hasPrefix("KAFKA_LOG4J_"):
		return "use --log-level"
	case hasPrefix("KAFKA_CONFLUENT_"):
		return "Confluent Server's features are absent"
	case hasPrefix("KAFKA_INITIAL_CONTROLLERS"):
		return "list the controllers in KAFKA_CONTROLLER_QUORUM_VOTERS"
	case hasPrefix("KAFKA_TLS_TYPE", "KAFKA_TLS_TRUSTSTORE_FILE", "KAFKA_TLS_INTER_BROKER_", "KAFKA_TLS_CONTROLLER_"):
		return "set the ssl.* keys"
	case hasPrefix("KAFKA_CLIENT_LISTENER_NAME"):
		return "every SASL listener admits KAFKA_CLIENT_USERS"
	default:
		return ""
	}
}

// imageWarnings has one line for each reason why variables are not honoured.
func imageWarnings(env variables, registryIsOn bool) (warnings []string) {
	byRemedy := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if remedy := cmp.Or(notHonoured(name, env[name]), registryRemedy(name, env[name], registryIsOn)); remedy != "" {
			byRemedy[remedy] = append(byRemedy[remedy], printable(name))
		}
	}
	for remedy, names := range byRemedy {
		warnings = append(warnings, strings.Join(names, ", ")+": not honoured; "+remedy)
	}
	slices.Sort(warnings)
	return warnings
}

// standsAlone warns a broker that expects ZooKeeper to join it with others, in the spelling that the user chose.
func standsAlone(given []Setting) []string {
	i := slices.IndexFunc(given, func(s Setting) bool { return s.Key == "zookeeper.connect" })
	if i < 0 || slices.ContainsFunc(given, func(s Setting) bool { return s.Key == "controller.quorum.voters" }) {
		return nil
	}
	spell := func(key string) string {
		if prefix, ok := strings.CutSuffix(given[i].Origin, "ZOOKEEPER_CONNECT"); ok {
			return prefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
		}
		return key
	}
	return []string{given[i].Origin + ": this broker stands alone, as a cluster of one: brokers that name the same " +
		"ZooKeeper do not find each other, and share no topics. To join them, give each its own " + spell("broker.id") +
		", and all of them " + spell("controller.quorum.voters") + "=1@HOST1:9099,2@HOST2:9099,3@HOST3:9099 and " +
		spell("controller.listener.names") + "=CONTROLLER; then add CONTROLLER://:9099 to " + spell("listeners") +
		" and CONTROLLER:PLAINTEXT to " + spell("listener.security.protocol.map") + ", and start on empty folders"}
}

// clientsAlsoHave reports whether a producer, a consumer or an admin client of Java or librdkafka has this key too.
func clientsAlsoHave(key string) bool {
	hasPrefix := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	if hasPrefix("ssl.client.auth", "ssl.principal.", "ssl.allow.", "sasl.enabled.mechanisms", "sasl.mechanism.",
		"sasl.server.") {
		return false
	}
	return hasPrefix("ssl.", "sasl.", "compression.", "metrics.", "metric.reporters", "config.providers",
		"security.providers", "connections.max.idle.ms", "request.timeout", "fetch.max.bytes", "message.max.bytes",
		"socket.connection.setup.", "socket.send.buffer.bytes", "socket.receive.buffer.bytes")
}
