// Package quota is Kafka's client quotas (KIP-13, 124, 599, 612): whom they are for, which one applies to a client, and
// how long a client that is over it must wait. Time is passed in, and nothing here sleeps.
package quota

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"slices"
	"strings"
)

// The keys of a quota.
const (
	ProduceBytes    = "producer_byte_rate"
	FetchBytes      = "consumer_byte_rate"
	RequestTime     = "request_percentage"
	Mutations       = "controller_mutation_rate"
	ConnectionsOfIP = "connection_creation_rate"
)

// The types of an entity's parts, in the order in which they stand in its name.
const (
	User     = "user"
	ClientID = "client-id"
	IP       = "ip"
)

// Entity is whom a quota is for, as it is stored: "user=alice&client-id" is alice with any client id. A type without a
// name stands for the default.
type Entity = string

// Part is one type of an entity, with its name or nil for the default.
type Part struct {
	Type string
	Name *string
}

// Table holds each entity's values by key.
type Table = map[Entity]map[string]float64

// EntityOf joins parts that are in order.
func EntityOf(parts ...Part) Entity {
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = p.Type
		if p.Name != nil {
			texts[i] += "=" + url.QueryEscape(*p.Name)
		}
	}
	return strings.Join(texts, "&")
}

// PartsOf undoes EntityOf.
func PartsOf(e Entity) (parts []Part) {
	for text := range strings.SplitSeq(e, "&") {
		kind, escaped, named := strings.Cut(text, "=")
		parts = append(parts, Part{Type: kind})
		if named {
			name, _ := url.QueryUnescape(escaped) // EntityOf wrote it.
			parts[len(parts)-1].Name = &name
		}
	}
	return parts
}

// CheckEntity puts the parts of a request in order, or says why no quota can be for them.
func CheckEntity(parts []Part) (Entity, error) {
	const maxNameBytes = 32767
	order := []string{User, ClientID, IP}
	parts = slices.SortedFunc(slices.Values(parts), func(a, b Part) int {
		return slices.Index(order, a.Type) - slices.Index(order, b.Type)
	})
	for i, p := range parts {
		switch {
		case !slices.Contains(order, p.Type):
			return "", fmt.Errorf("%.40q is not user, client-id or ip", p.Type)
		case i > 0 && (p.Type == IP || p.Type == parts[i-1].Type):
			return "", errors.New("an entity is a user, a client-id, the two together, or an ip")
		case p.Name == nil:
		case *p.Name == "" || len(*p.Name) > maxNameBytes:
			return "", fmt.Errorf("the name of a %s has from 1 to %d bytes; leave it out for the default", p.Type, maxNameBytes)
		case p.Type == IP && net.ParseIP(*p.Name) == nil:
			return "", fmt.Errorf("%.40q is not an IP address", *p.Name)
		}
	}
	if len(parts) == 0 {
		return "", errors.New("the entity is empty; give a user, a client-id or an ip")
	}
	return EntityOf(parts...), nil
}

// CheckValue says why an entity cannot have a value for a key.
func CheckValue(e Entity, key string, value float64) error {
	keys, most := []string{ProduceBytes, FetchBytes, RequestTime, Mutations}, float64(math.MaxInt64)
	if PartsOf(e)[0].Type == IP {
		keys, most = []string{ConnectionsOfIP}, math.MaxInt32
	}
	whole := key != RequestTime && key != Mutations
	switch {
	case !slices.Contains(keys, key):
		return fmt.Errorf("there is no quota %.40q for this entity; choose from %s", key, strings.Join(keys, ", "))
	case !(value > 0) || math.IsInf(value, 0): // Not a number fails too.
		return fmt.Errorf("%s must be a number above 0", key)
	case whole && (value > most || math.Mod(value, 1) > 1e-6):
		return fmt.Errorf("%s must be a whole number up to %.0f", key, most)
	}
	return nil
}

// Limit is a quota that applies to a client. The zero value is none.
type Limit struct {
	Key       string
	PerSecond float64
	// SharedBy are the clients that draw on it together: the entity that it was set for, with this client's names in
	// place of any defaults.
	SharedBy Entity
}

// Find picks the most specific quota of a key for a client. A user counts for more than a client id, and a name for
// more than a default.
func Find(table Table, key, user, clientID string) Limit {
	u, c := Part{User, &user}, Part{ClientID, &clientID}
	anyUser, anyClient := Part{Type: User}, Part{Type: ClientID}
	for _, step := range [...]struct{ setFor, sharedBy []Part }{
		{[]Part{u, c}, []Part{u, c}}, {[]Part{u, anyClient}, []Part{u, c}}, {[]Part{u}, []Part{u}},
		{[]Part{anyUser, c}, []Part{u, c}}, {[]Part{anyUser, anyClient}, []Part{u, c}}, {[]Part{anyUser}, []Part{u}},
		{[]Part{c}, []Part{c}}, {[]Part{anyClient}, []Part{c}},
	} {
		if value, set := table[EntityOf(step.setFor...)][key]; set {
			return Limit{key, value, EntityOf(step.sharedBy...)}
		}
	}
	return Limit{}
}

// FindForIP picks the quota on an address's new connections.
func FindForIP(table Table, address string) Limit {
	own := EntityOf(Part{IP, &address})
	if value := cmp.Or(table[own][ConnectionsOfIP], table[IP][ConnectionsOfIP]); value > 0 {
		return Limit{ConnectionsOfIP, value, own}
	}
	return Limit{}
}
