package inspect

import (
	"strings"
	"testing"

	"github.com/minikafka/minikafka/internal/metadata"
)

func TestADiagnosisSuggestsOnlyWhatWouldHelp(t *testing.T) {
	for want, p := range map[string]metadata.Partition{
		"its only replica is on broker 3; start that":         {Leader: metadata.NoLeader, Replicas: []int32{3}, Eligible: []int32{3}},
		"bring back a replica of [2 3], or lower the setting": {Leader: 1, Replicas: []int32{1, 2, 3}, ISR: []int32{1}},
	} {
		if got := diagnose(&p, 2, "", false, true); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}
