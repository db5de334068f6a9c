package importer

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

func TestShareStatesGiveTheirPlacementAndLeaderEpoch(t *testing.T) {
	shared := sharedPartition{metadata.UUID{7}, 2}
	var batch record.Builder
	for kind, epochs := range [][]int32{{90, 80, 3}, {90, 5}} { // A snapshot and an update, each up to its leader epoch.
		key := kbin.AppendInt32(kbin.AppendUuid(kbin.AppendString([]byte{0, byte(kind)}, "g"), shared.topicID), shared.index)
		value := []byte{0, 0}
		for _, epoch := range epochs {
			value = kbin.AppendInt32(value, epoch)
		}
		batch.Add(0, key, value)
	}
	r := &run{coordinated: map[string]placement{}}
	r.noteCoordinated(metadata.ShareStateTopic, 4, batch.Build())
	if got := r.coordinated[metadata.ShareStateTopic]; got["g:"+shared.topicID.String()+":2"] != 4 || r.shareEpochs[shared] != 5 {
		t.Errorf("got %v and %v", got, r.shareEpochs)
	}
}
