package controller

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/testkit/seeds"
)

// FuzzDecisions has a controller take office over any snapshot and entry that can be read. What it then decides must
// apply, and give an image that can be read again.
func FuzzDecisions(f *testing.F) {
	snapshot, entries := seeds.Metadata(metadata.UUID{9})
	for _, entry := range entries {
		f.Add(snapshot, entry)
	}
	static := decideWith(nil).static
	f.Fuzz(func(t *testing.T, snapshot, entry []byte) {
		image, err := metadata.DecodeImage(snapshot)
		if err != nil {
			return
		}
		if change, err := metadata.DecodeChange(entry); err == nil {
			if image, err = image.Apply(2, change); err != nil {
				return
			}
		}
		d := Decide(image, static)
		d.BeginTerm()
		d.Rebalance()
		_, _ = d.Answer(&kmsg.ElectLeadersRequest{Version: 2, ElectionType: 1})
		_, _ = d.Answer(&kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: "t", Count: 4}}})
		for _, b := range image.SortedBrokers() {
			d.Fence(b.ID, b.Epoch, false, "is silent")
			d.Unfence(b.ID, b.Epoch)
			_, _ = d.Register(Registration{Broker: metadata.Broker{ID: b.ID, Directory: b.Directory, Incarnation: metadata.UUID{1}}})
		}
		if image, err = image.Apply(3, d.Change()); err == nil {
			snapshot, _ = image.Encode()
			_, err = metadata.DecodeImage(snapshot)
		}
		if err != nil {
			t.Error(err)
		}
	})
}
