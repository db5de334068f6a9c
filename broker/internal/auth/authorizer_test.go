package auth

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

// topicACLs reads "allow alice * read orders; deny * 10.0.0.0/8 all secret-…", where … marks a prefix.
func topicACLs(text string) (acls []metadata.ACL) {
	for rule := range strings.SplitSeq(text, ";") {
		f := strings.Fields(rule)
		if len(f) == 0 {
			continue
		}
		name, prefixed := strings.CutSuffix(f[4], "…")
		acl := metadata.ACL{
			Permission: int8(must(kmsg.ParseACLPermissionType(f[0]))), Principal: "User:" + f[1], Host: f[2],
			Operation: int8(must(kmsg.ParseACLOperation(f[3]))), ResourceName: name,
			ResourceType: int8(kmsg.ACLResourceTypeTopic), PatternType: int8(kmsg.ACLResourcePatternTypeLiteral),
		}
		if prefixed {
			acl.PatternType = int8(kmsg.ACLResourcePatternTypePrefixed)
		}
		acls = append(acls, acl)
	}
	return acls
}

func TestWhoMayDescribeOrders(t *testing.T) {
	for _, c := range []struct {
		acls         string
		closed, open bool // The answer without and with allow.everyone.if.no.acl.found.
	}{
		{"", false, true},
		{"allow bob * read other; allow bob * read orders-…", false, true},
		{"allow bob * read ord…", false, false},
		{"allow alice * describe orders", true, true},
		{"allow * * write *", true, true},
		{"allow alice * create orders", false, false},
		{"allow alice * read *…", false, true},
		{"allow alice * read o…; deny alice * read orders", true, true},
		{"allow alice * all orders; deny * * describe o…", false, false},
		{"allow alice 10.0.0.1 all orders", false, false},
		{"allow alice 0:0:0:0:0:0:0:1 all orders", true, true},
		{"allow alice * all orders; deny alice ::/64 all *", false, false},
	} {
		for open, want := range map[bool]bool{false: c.closed, true: c.open} {
			a := NewAuthorizer(config.Access{AllowWithoutACL: open, SuperUsers: []string{"User:root"}}, topicACLs(c.acls))
			if a.Allows(Client{"User:alice", "::1"}, kmsg.ACLOperationDescribe, kmsg.ACLResourceTypeTopic, "orders") != want {
				t.Errorf("%q, open=%v: want %v", c.acls, open, want)
			}
			if !a.Allows(Client{"User:root", "::1"}, kmsg.ACLOperationDescribe, kmsg.ACLResourceTypeTopic, "orders") {
				t.Errorf("%q stops a super user", c.acls)
			}
		}
	}
}

func TestWritingToSomeTopicNeedsAnAllowanceThatNoDenialCovers(t *testing.T) {
	for acls, want := range map[string]bool{
		"":                      false,
		"allow alice * read a":  false,
		"allow alice * write a": true,
		"allow alice * write a; deny alice * all a":      false,
		"allow alice * write a…; deny alice * write a":   true,
		"allow alice * write ab…; deny alice * write a…": false,
		"allow alice * write *; deny alice * write a…":   true,
		"allow alice * write a; deny * * write *":        false,
	} {
		a := NewAuthorizer(config.Access{}, topicACLs(acls))
		if a.AllowsAny(Client{"User:alice", "::1"}, kmsg.ACLOperationWrite, kmsg.ACLResourceTypeTopic) != want {
			t.Errorf("%q: want %v", acls, want)
		}
	}
}
