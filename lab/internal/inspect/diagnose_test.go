package inspect

import (
	"strings"
	"testing"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
)

func TestADiagnosisSuggestsOnlyWhatWouldHelp(t *testing.T) {
	for want, p := range map[string]metadata.Partition{
		"its only replica is on broker 3; start that":         {Leader: metadata.NoLeader, Replicas: []int32{3}, Eligible: []int32{3}},
		"bring back a replica of [2 3], or lower the setting": {Leader: 1, Replicas: []int32{1, 2, 3}, ISR: []int32{1}},
	} {
		if got := (health{hasController: true}).diagnose(&p, 2, "", false); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}

func TestADiagnosisGoesByWhatHasBecomeOfEachNode(t *testing.T) {
	states := map[int32]api.State{1: api.Running, 2: api.Paused, 3: api.Isolated, 4: api.Unknown}
	nodes := health{brokers: states, voters: map[int32]api.State{1: api.Running, 2: api.Paused}}
	for want, p := range map[string]metadata.Partition{
		"on broker 2; resume that":    {Leader: metadata.NoLeader, Replicas: []int32{2}, Eligible: []int32{2}},
		"heal or resume one of [2 3]": {Leader: metadata.NoLeader, Replicas: []int32{2, 3}, Eligible: []int32{2, 3}},
		"its leader 2 is paused":      {Leader: 2, Replicas: []int32{2}, ISR: []int32{2}},
		"brokers [4], and there is no controller to take them out; resume a majority": {
			Leader: 1, Replicas: []int32{1, 4}, ISR: []int32{1, 4},
		},
	} {
		if got := nodes.diagnose(&p, 1, "", false); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
