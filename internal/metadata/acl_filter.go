package metadata

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// ClusterResource is the name of the one resource of the type Cluster.
const ClusterResource = "kafka-cluster"

// ACLFilter picks ACLs for DescribeAcls and DeleteAcls. A null or "any" field matches everything.
type ACLFilter kmsg.DeleteACLsRequestFilter

// Check returns INVALID_REQUEST if a field holds a number that Kafka does not define.
func (f ACLFilter) Check() error {
	if f.ResourceType < kmsg.ACLResourceTypeAny || f.ResourceType > kmsg.ACLResourceTypeUser ||
		f.ResourcePatternType < kmsg.ACLResourcePatternTypeAny ||
		f.ResourcePatternType > kmsg.ACLResourcePatternTypePrefixed ||
		f.Operation < kmsg.ACLOperationAny || f.Operation > operationTwoPhaseCommit ||
		f.PermissionType < kmsg.ACLPermissionTypeAny || f.PermissionType > kmsg.ACLPermissionTypeAllow {
		return protocol.Errorf(kerr.InvalidRequest, "unknown resource type, pattern type, operation or permission")
	}
	return nil
}

// operationTwoPhaseCommit is the last of Kafka's operations, which kmsg has no name for.
const operationTwoPhaseCommit kmsg.ACLOperation = 15

// Matches reports whether the filter picks an ACL.
func (f ACLFilter) Matches(a ACL) bool {
	return (f.ResourceType == kmsg.ACLResourceTypeAny || int8(f.ResourceType) == a.ResourceType) &&
		(f.Operation == kmsg.ACLOperationAny || int8(f.Operation) == a.Operation) &&
		(f.PermissionType == kmsg.ACLPermissionTypeAny || int8(f.PermissionType) == a.Permission) &&
		(f.Principal == nil || *f.Principal == a.Principal) &&
		(f.Host == nil || *f.Host == a.Host) &&
		f.matchesPattern(a)
}

func (f ACLFilter) matchesPattern(a ACL) bool {
	sameName := f.ResourceName == nil || *f.ResourceName == a.ResourceName
	switch f.ResourcePatternType {
	case kmsg.ACLResourcePatternTypeAny:
		return sameName
	case kmsg.ACLResourcePatternTypeMatch: // Every ACL that applies to a resource of this name.
		if a.PatternType == int8(kmsg.ACLResourcePatternTypePrefixed) {
			return sameName || strings.HasPrefix(*f.ResourceName, a.ResourceName)
		}
		return sameName || a.ResourceName == "*"
	default:
		return sameName && int8(f.ResourcePatternType) == a.PatternType
	}
}
