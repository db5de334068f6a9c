package nodes

// This file says how a client is to connect.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

// The short timers. The session timeout is not among them: a short one removes members on a machine that is only busy.
const (
	heartbeatMs       = 100
	autoCommitMs      = 100
	fetchWaitMs       = 100 // A client finishes the Fetch that it has under way before it asks for a new partition.
	metadataRefreshMs = 500
	maxReconnectMs    = 500
)

// ClientSettings are for the first listener that clients may use. The authority knows the users and the certificate.
func (s *Set) ClientSettings(a *Authority, o api.ClientOptions) (*api.ClientSettings, error) {
	role, roleErr := chooseWord("role", o.Role, "consumer", "producer", "admin")
	library, libraryErr := chooseWord("library", o.Library, "java", "librdkafka")
	groupProtocol, protocolErr := chooseWord("group protocol", o.GroupProtocol, "classic", "consumer", "share")
	user, userErr := a.chooseUser(o.User)
	if err := cmp.Or(roleErr, libraryErr, protocolErr, userErr); err != nil {
		return nil, err
	}
	settings := &api.ClientSettings{
		Addrs: s.Addrs(), Protocol: string(s.nodes[0].clientListener().Protocol), CAFile: a.path,
		MaxReconnectMs: maxReconnectMs,
	}
	if user != "" {
		settings.Mechanism, settings.User, settings.Password = "PLAIN", user, a.users[user]
	}
	if role == "consumer" {
		settings.FetchWaitMs, settings.MetadataRefreshMs = fetchWaitMs, metadataRefreshMs
	}
	if role == "consumer" && groupProtocol != "share" {
		settings.AutoCommitMs = autoCommitMs
	}
	if role == "consumer" && groupProtocol == "classic" { // In the others, clients refuse the setting.
		settings.HeartbeatMs = heartbeatMs
	}
	if library == "java" {
		settings.Properties = javaProperties(settings)
	} else {
		settings.Properties = librdkafkaProperties(settings)
	}
	if role == "consumer" && o.GroupProtocol != "" && groupProtocol != "share" { // A share consumer refuses the key.
		settings.Properties["group.protocol"] = groupProtocol
	}
	maps.DeleteFunc(settings.Properties, func(_, value string) bool { return value == "" })
	return settings, nil
}

// chooseWord takes the first choice for an empty word.
func chooseWord(what, word string, choices ...string) (string, error) {
	return refusal.Choose(what, cmp.Or(word, choices[0]), choices, func(choice string) string { return choice })
}

// chooseUser returns no name if the cluster has no users of its own.
func (a *Authority) chooseUser(name string) (string, error) {
	names := slices.Sorted(maps.Keys(a.users))
	switch {
	case slices.Contains(names, name), name == "" && len(names) == 0:
		return name, nil
	case name == "":
		return names[0], nil
	default:
		return "", refusal.NotFoundf("the cluster was not started with the user %q%s; add it with --user",
			name, refusal.Suggest(name, names))
	}
}

func javaProperties(s *api.ClientSettings) map[string]string {
	properties := commonProperties(s)
	properties["fetch.max.wait.ms"] = timer(s.FetchWaitMs)
	properties["metadata.max.age.ms"] = timer(s.MetadataRefreshMs)
	if s.User != "" {
		properties["sasl.jaas.config"] = fmt.Sprintf("%s required username=%s password=%s;",
			plainLoginModule, quoteForJAAS(s.User), quoteForJAAS(s.Password))
	}
	if s.CAFile != "" {
		properties["ssl.truststore.type"] = "PEM"
		properties["ssl.truststore.location"] = s.CAFile
	}
	return properties
}

func librdkafkaProperties(s *api.ClientSettings) map[string]string {
	properties := commonProperties(s)
	properties["fetch.wait.max.ms"] = timer(s.FetchWaitMs)
	properties["topic.metadata.refresh.interval.ms"] = timer(s.MetadataRefreshMs)
	properties["sasl.username"] = s.User
	properties["sasl.password"] = s.Password
	properties["ssl.ca.location"] = s.CAFile
	return properties
}

func commonProperties(s *api.ClientSettings) map[string]string {
	return map[string]string{
		"bootstrap.servers":        strings.Join(s.Addrs, ","),
		"security.protocol":        s.Protocol,
		"sasl.mechanism":           s.Mechanism,
		"heartbeat.interval.ms":    timer(s.HeartbeatMs),
		"auto.commit.interval.ms":  timer(s.AutoCommitMs),
		"reconnect.backoff.max.ms": timer(s.MaxReconnectMs),
	}
}

// timer is empty for one that is left out.
func timer(ms int) string {
	if ms == 0 {
		return ""
	}
	return strconv.Itoa(ms)
}
