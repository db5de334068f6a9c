package auth

import (
	"iter"
	"net/netip"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

const wildcard = "*"

// Client is who asks.
type Client struct {
	Principal string // As User:NAME.
	Host      string // Its IP address.
}

// Authorizer decides by one set of ACLs, as Kafka's StandardAuthorizer does. It never changes.
type Authorizer struct {
	settings config.Access
	acls     []metadata.ACL

	byPattern     map[pattern][]metadata.ACL
	prefixLengths []int // So that a look-up costs the same however many prefixes there are.
}

type pattern struct {
	kind     kmsg.ACLResourceType
	name     string
	prefixed bool
}

func patternOf(a metadata.ACL) pattern {
	prefixed := kmsg.ACLResourcePatternType(a.PatternType) == kmsg.ACLResourcePatternTypePrefixed
	return pattern{kmsg.ACLResourceType(a.ResourceType), a.ResourceName, prefixed}
}

// NewAuthorizer indexes the ACLs of an image.
func NewAuthorizer(settings config.Access, acls []metadata.ACL) *Authorizer {
	a := &Authorizer{settings: settings, acls: acls, byPattern: map[pattern][]metadata.ACL{}}
	for _, acl := range acls {
		p := patternOf(acl)
		a.byPattern[p] = append(a.byPattern[p], acl)
		if p.prefixed {
			a.prefixLengths = append(a.prefixLengths, len(p.name))
		}
	}
	slices.Sort(a.prefixLengths)
	a.prefixLengths = slices.Compact(a.prefixLengths)
	return a
}

// Holds reports whether these are the very ACLs that it was built on. Images share them until one changes.
func (a *Authorizer) Holds(acls []metadata.ACL) bool {
	return len(acls) == len(a.acls) && (len(acls) == 0 || &acls[0] == &a.acls[0])
}

// IsSuperUser reports whether a principal is in super.users.
func (a *Authorizer) IsSuperUser(principal string) bool {
	return slices.Contains(a.settings.SuperUsers, principal)
}

// Allows reports whether a client may do something to a resource. A super user may; otherwise any ACL that denies
// it beats all that allow it.
func (a *Authorizer) Allows(c Client, op kmsg.ACLOperation, kind kmsg.ACLResourceType, name string) bool {
	if a.IsSuperUser(c.Principal) {
		return true
	}
	guarded, allowed := false, false
	for acl := range a.covering(pattern{kind: kind, name: name}) {
		guarded = true
		if concerns(acl, c, op) {
			if denies(acl) {
				return false
			}
			allowed = true
		}
	}
	return allowed || !guarded && a.settings.AllowWithoutACL
}

// AllowsAny reports whether a client may do something to at least one resource of a kind (KIP-679).
func (a *Authorizer) AllowsAny(c Client, op kmsg.ACLOperation, kind kmsg.ACLResourceType) bool {
	if a.Allows(c, op, kind, "") { // No resource has that name, so only what holds for all of them counts.
		return true
	}
	return slices.ContainsFunc(a.acls, func(allowing metadata.ACL) bool {
		p := patternOf(allowing)
		if p.kind != kind || denies(allowing) || !concerns(allowing, c, op) {
			return false
		}
		for acl := range a.covering(p) {
			if denies(acl) && concerns(acl, c, op) {
				return false
			}
		}
		return true
	})
}

// covering yields the ACLs that apply to every name that p matches.
func (a *Authorizer) covering(p pattern) iter.Seq[metadata.ACL] {
	return func(yield func(metadata.ACL) bool) {
		each := func(name string, prefixed bool) bool {
			for _, acl := range a.byPattern[pattern{p.kind, name, prefixed}] {
				if !yield(acl) {
					return false
				}
			}
			return true
		}
		if !each(wildcard, false) || !p.prefixed && !each(p.name, false) {
			return
		}
		for _, length := range a.prefixLengths {
			if length > len(p.name) || !each(p.name[:length], true) {
				return
			}
		}
	}
}

func denies(acl metadata.ACL) bool {
	return kmsg.ACLPermissionType(acl.Permission) == kmsg.ACLPermissionTypeDeny
}

// concerns reports whether an ACL is about this client and this operation.
func concerns(acl metadata.ACL, c Client, op kmsg.ACLOperation) bool {
	if acl.Principal != c.Principal && acl.Principal != userPrefix+wildcard || !hostMatches(acl.Host, c.Host) {
		return false
	}
	switch named := kmsg.ACLOperation(acl.Operation); named {
	case op, kmsg.ACLOperationAll:
		return true
	// Whoever may use a resource may see it. Denying the use does not hide it.
	case kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLOperationDelete, kmsg.ACLOperationAlter:
		return op == kmsg.ACLOperationDescribe && !denies(acl)
	case kmsg.ACLOperationAlterConfigs:
		return op == kmsg.ACLOperationDescribeConfigs && !denies(acl)
	default:
		return false
	}
}

// hostMatches compares IPv6 addresses by value, since Java spells ::1 as 0:0:0:0:0:0:0:1.
func hostMatches(pattern, host string) bool {
	if pattern == wildcard || pattern == host || !strings.ContainsAny(pattern, ":/") {
		return pattern == wildcard || pattern == host
	}
	addr, err := netip.ParseAddr(host)
	if network, prefixErr := netip.ParsePrefix(pattern); prefixErr == nil {
		return network.Contains(addr)
	}
	wanted, _ := netip.ParseAddr(pattern)
	return err == nil && wanted == addr
}
