package reasons

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

// Clients sums up connections by client id and host, and says what keeps each client from getting through.
func Clients(connections []activity.Connection, topicExists func(string) bool, now time.Time) []api.Client {
	clients, all := byClient(connections), []api.Client{}
	for _, who := range sortedClients(clients) {
		all = append(all, describeClient(who, clients[who], topicExists, now))
	}
	return all
}

func describeClient(who activity.Who, connections []*activity.Connection, topicExists func(string) bool, now time.Time,
) api.Client {
	client := api.Client{ClientID: who.ClientID, Host: who.Host, Problems: []api.Reason{}}
	var refusals []activity.Refusal
	var loggedInAt time.Time
	slices.SortFunc(connections, func(a, b *activity.Connection) int { return a.LastAt.Compare(b.LastAt) })
	for _, c := range connections {
		if c.Open {
			client.Connections++
		}
		if c.Software != "" {
			client.Software, client.Version = c.Software, c.Version
		}
		if c.Principal != "" {
			client.Principal, loggedInAt = c.Principal, latest(loggedInAt, c.FirstAt)
		}
		client.LastSeenAt, client.Groups = c.LastAt, append(client.Groups, c.Groups...)
		client.Reads, client.Writes = append(client.Reads, c.ReadTopics...), append(client.Writes, c.WrittenTopics...)
		refusals = append(refusals, c.Refusals...)
	}
	client.Groups = sortedSet(client.Groups)
	client.Reads, client.Writes = sortedSet(client.Reads), sortedSet(client.Writes)
	if problem, ok := unreachable(connections, now); ok {
		client.Problems = append(client.Problems, problem)
	}
	slices.SortFunc(refusals, func(a, b activity.Refusal) int { return b.At.Compare(a.At) })
	named := map[string]bool{}
	for _, r := range refusals {
		harmless := activity.IsRoutine(r.API, r.Error) || activity.IsProbe(r.API, r.Error) && topicExists(r.Topic)
		if client.LastError == nil && (!harmless || r.Injection != "") {
			client.LastError = &api.ClientError{
				At: r.At, API: r.API, Error: r.Error, Topic: r.Topic, Group: r.Group, Message: r.Message,
				InjectedBy: string(r.Injection), Remedy: activity.RemedyFor(r.Error, r.Injection),
			}
		}
		if code := problemCode(r.Error); code != "" && !named[r.Error] && !loggedInAt.After(r.At) {
			named[r.Error] = true
			client.Problems = append(client.Problems, api.Reason{
				Code: code, Text: fmt.Sprintf("%s was turned away with %s", subject(who), describeRefusal(&r, now)),
			})
		}
	}
	return client
}

func subject(who activity.Who) string {
	if who.ClientID == "" {
		return "A client at " + who.Host
	}
	return "Client " + nameClient(who)
}

func problemCode(errorName string) api.ReasonCode {
	switch errorName {
	case activity.TLSOnPlainPort, activity.HTTPOnKafkaPort, activity.PlaintextOnTLSPort:
		return api.ReasonWrongProtocol
	case activity.TLSHandshakeFailed:
		return api.ReasonTLSFailed
	case activity.LoginMissing, "SASL_AUTHENTICATION_FAILED", "UNSUPPORTED_SASL_MECHANISM", "ILLEGAL_SASL_STATE":
		return api.ReasonLoginFailed
	}
	return ""
}

func unreachable(connections []*activity.Connection, now time.Time) (api.Reason, bool) {
	copies := make([]activity.Connection, len(connections))
	for i, c := range connections {
		copies[i] = *c
	}
	last, asked, ok := activity.Unreachable(copies, now)
	return api.Reason{Code: api.ReasonUnreachableAddress, Text: fmt.Sprintf(
		"%s asks for metadata (%s so far) and never arrives, so it probably cannot reach the advertised address. "+
			"It came in at %s, and was told to use %s. %s.",
		subject(last.Who), times(asked), last.Reached, last.Advertised, activity.UnreachableRemedy)}, ok
}

func times(n int) string {
	return cmp.Or(map[int]string{1: "once", 2: "twice"}[n], fmt.Sprint(n, " times"))
}

func sortedSet(names []string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(names)))...)
}
