package broker

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestEveryAPIDeclaresItsCheck(t *testing.T) {
	open := []kmsg.Key{
		kmsg.ApiVersions, kmsg.SASLHandshake, kmsg.SASLAuthenticate, kmsg.DescribeCluster,
		kmsg.CreateDelegationToken, kmsg.RenewDelegationToken, kmsg.ExpireDelegationToken, kmsg.DescribeDelegationToken,
	}
	for _, a := range slices.Concat(new(Broker).apis(), new(controllerRole).apis()) {
		if a.needs.operation == kmsg.ACLOperationUnknown || a.needs.resource == kmsg.ACLResourceTypeUnknown ||
			a.needs == anyone && !slices.Contains(open, a.key) {
			t.Errorf("%s (%d) declares no check", a.key.Name(), a.key)
		}
	}
}
