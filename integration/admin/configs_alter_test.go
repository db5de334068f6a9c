//go:build unix

package admin

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestAlterConfigsReplacesAllOfATopicsOverrides(t *testing.T) {
	e := kit.Shared(t)
	name := e.Topic(1, 1, "retention.ms=3600000", "cleanup.policy=compact")
	kit.Code(t, "replace", replace(e, topicNamed(name), "retention.bytes=53687091200", "retention.ms=7200000"), nil)
	awaitOverrides(e, name, "retention.bytes=53687091200", "retention.ms=7200000")
	awaitConfig(e, topicNamed(name), "cleanup.policy", "delete", builtIn)

	kit.Code(t, "replace with nothing", replace(e, topicNamed(name)), nil)
	awaitOverrides(e, name)
}

func TestIncrementalAlterConfigsTouchesOnlyTheKeysItNames(t *testing.T) {
	e := kit.Shared(t)
	name := e.Topic(1, 1, "cleanup.policy=compact")
	alter(e, topicNamed(name), opSet, "retention.ms=7776000000", "retention.bytes=214748364800")
	awaitOverrides(e, name, "cleanup.policy=compact", "retention.ms=7776000000", "retention.bytes=214748364800")

	alter(e, topicNamed(name), opDelete, "retention.ms", "segment.ms") // The second was never set.
	awaitOverrides(e, name, "cleanup.policy=compact", "retention.bytes=214748364800")
	awaitConfig(e, topicNamed(name), "retention.ms", "604800000", builtIn)
}

func TestAppendAndSubtractEditAListStartingFromItsDefault(t *testing.T) {
	e := kit.Shared(t)
	name := e.Topic(1, 1)
	for _, step := range []struct {
		op         kmsg.IncrementalAlterConfigOp
		item, want string
	}{
		{opAppend, "compact", "delete,compact"},
		{opAppend, "compact", "delete,compact"},
		{opSubtract, "delete", "compact"},
		{opSubtract, "delete", "compact"},
		{opAppend, "delete", "compact,delete"},
	} {
		alter(e, topicNamed(name), step.op, "cleanup.policy="+step.item)
		settle(e)
		awaitOverrides(e, name, "cleanup.policy="+step.want)
	}
	kit.Code(t, "append junk", tryAlter(e, topicNamed(name), opAppend, "cleanup.policy=archive").ErrorCode, kerr.InvalidConfig)
	kit.Code(t, "append to a number", tryAlter(e, topicNamed(name), opAppend, "retention.ms=1").ErrorCode, kerr.InvalidConfig)
	kit.Code(t, "subtract from a number", tryAlter(e, topicNamed(name), opSubtract, "retention.ms=1").ErrorCode, kerr.InvalidConfig)
}

func TestABadTopicSettingIsRefusedByNameAndNothingBesideItIsApplied(t *testing.T) {
	e := kit.Shared(t)
	name := e.Topic(1, 1, "retention.ms=3600000")
	for _, setting := range []string{
		"retention.msec=1000", "retention.ms=foobar", "retention.ms=1.5", "retention.ms=", "retention.ms=-2",
		"retention.bytes=1GB", "segment.ms=0", "segment.bytes=0", "segment.bytes=2147483648",
		"cleanup.policy=Compact", "cleanup.policy=compact,archive", "compression.type=none",
		"message.timestamp.type=logappendtime", "min.insync.replicas=0", "min.cleanable.dirty.ratio=1.5",
		"unclean.leader.election.enable=1", "delete.retention.ms=-1", "max.message.bytes=-1", "flush.messages=0",
	} {
		resp := tryAlter(e, topicNamed(name), opSet, "flush.ms=1000", setting)
		kit.Code(t, setting, resp.ErrorCode, kerr.InvalidConfig)
		if key, _ := split(setting); !strings.Contains(text(resp.ErrorMessage), key) {
			t.Errorf("%q does not name %s", text(resp.ErrorMessage), key)
		}
		kit.Code(t, "AlterConfigs with "+setting, replace(e, topicNamed(name), "flush.ms=1000", setting), kerr.InvalidConfig)
	}
	refused(e, "one key twice", tryAlter(e, topicNamed(name), opSet, "flush.ms=1", "flush.ms=2").ErrorCode)
	refused(e, "a null value", tryAlter(e, topicNamed(name), opSet, "flush.ms").ErrorCode)
	kit.Code(t, "unknown topic", tryAlter(e, topicNamed(e.Name()), opSet, "flush.ms=1").ErrorCode, kerr.UnknownTopicOrPartition)
	settle(e)
	awaitOverrides(e, name, "retention.ms=3600000")
}

func TestAlteringWithValidateOnlyChecksAndChangesNothing(t *testing.T) {
	e := kit.Shared(t)
	name := e.Topic(1, 1)
	for setting, want := range map[string]*kerr.Error{
		"retention.ms=-1":                     nil,
		"retention.ms=0":                      nil,
		"retention.ms= 5000 ":                 nil,
		"cleanup.policy=compact, delete":      nil,
		"compression.type=uncompressed":       nil,
		"unclean.leader.election.enable=TRUE": nil,
		"min.insync.replicas=2":               nil, // More than the topic has replicas.
		"retention.ms=soon":                   kerr.InvalidConfig,
	} {
		req := alterRequest(topicNamed(name), opSet, setting)
		req.ValidateOnly = true
		kit.Code(t, setting, kit.Do[*kmsg.IncrementalAlterConfigsResponse](e, 1, req).Resources[0].ErrorCode, want)
	}
	settle(e)
	awaitOverrides(e, name)
}

func TestABrokerRefusesLiveChangesThatAreJunkOrNeedARestart(t *testing.T) {
	e := kit.Shared(t)
	for _, r := range []resource{thisBroker, clusterDefault} {
		for _, setting := range []string{"log.retention.ms=foobar", "log.cleanup.policy=archive", "log.roll.ms=0", "node.id=4", "log.retention.hours=1"} {
			refused(e, setting, tryAlter(e, r, opSet, setting).ErrorCode)
		}
	}
	settle(e)
	configs := describe(e, topicNamed(e.Topic(1, 1)))
	kit.Equal(t, "retention.ms", text(configs["retention.ms"].Value), "604800000")
	kit.Equal(t, "segment.ms", text(configs["segment.ms"].Value), "604800000")
	kit.Equal(t, "cleanup.policy", text(configs["cleanup.policy"].Value), "delete")
}

func TestRemovingABrokerOverrideRestoresTheBuiltInValue(t *testing.T) {
	e := kit.Shared(t)
	topic := topicNamed(e.Topic(1, 1))
	borrow(e, thisBroker, "log.retention.ms=86400000")
	awaitConfig(e, topic, "retention.ms", "86400000", fromBroker)
	// This key has no built-in value of its own: the hours take over.
	alter(e, thisBroker, opDelete, "log.retention.ms")
	awaitConfig(e, topic, "retention.ms", "604800000", builtIn)
	awaitConfig(e, thisBroker, "log.retention.ms", "<null>", builtIn)
}
