package replication

// A reset, a snapshot and fixtures replace the cluster's contents in three steps. The new logs are staged on the
// brokers' disks, one Raft entry commits the new metadata, and each broker takes its staged logs when it sees that
// entry, even if that is after a crash.

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/replication/internal/controller"
)

// Replacement is the change to the metadata.
type Replacement = controller.Replacement

// Preview returns the metadata as it would be after a replacement and then a request for new topics, along with the
// answer to that request. The new topics take the absent brokers for fenced. It commits nothing.
func (v *Voter) Preview(r *Replacement, req *kmsg.CreateTopicsRequest, absent []int32,
) (*metadata.Image, *kmsg.CreateTopicsResponse, error) {
	d := controller.Decide(v.Image(), v.options.Config)
	d.Replace(r)
	for _, b := range d.LiveBrokers() {
		if slices.Contains(absent, b.ID) {
			fenced := *b
			fenced.Fenced = true
			d.Edit(metadata.Edit{Broker: &fenced})
		}
	}
	resp, err := d.Answer(req)
	if err != nil {
		return nil, nil, err
	}
	return d.Image, resp.(*kmsg.CreateTopicsResponse), nil
}

// Replace commits a replacement, unless it is committed already. The voter must be the controller. A refusal has
// changed nothing. After an error the outcome is unknown, and another call finds it out.
func (v *Voter) Replace(ctx context.Context, r *Replacement) (_ *metadata.Image, refusal, err error) {
	image, err := v.decide(ctx, func(d *controller.Decision) {
		if d.Origin.Replacement == r.ID {
			return
		}
		refusal = r.Check(d.Image)
		if refusal == nil {
			d.Replace(r)
		}
	})
	return image, refusal, err
}

// takeStage swaps in the logs that were staged for the image's replacement, if they have not been taken yet.
func (m *Member) takeStage(image *metadata.Image) error {
	stage, store := image.Origin.Replacement, m.options.Store
	if !m.options.Folders.HasStage(stage) {
		return nil
	}
	isReplaced := func(topic string) bool {
		t := image.Topics[topic]
		return t != nil && t.Restored == stage
	}
	if m.View().Index == 0 { // The broker is starting, and so serves nothing yet.
		return store.TakeStage(stage, isReplaced)
	}
	// A restored topic may keep its id. So the broker first sees the old ones go, and lets go of all that it holds of
	// them.
	without := m.View().Draft()
	for _, t := range without.SortedTopics() {
		if isReplaced(t.Name) {
			without.Edit(metadata.Edit{RemoveTopic: &t.ID})
		}
	}
	if err := m.reconcile(without.Image); err != nil {
		return err
	}
	return m.retryTakeStage(store, stage, isReplaced)
}

// retryTakeStage never gives up: the replacement is committed, so there is no way back to the old logs.
func (m *Member) retryTakeStage(store *log.Store, stage uint64, isReplaced func(topic string) bool) error {
	const retryDelay = 100 * time.Millisecond
	for warned := false; ; warned = true {
		err := store.TakeStage(stage, isReplaced)
		if err == nil {
			return nil
		}
		if !warned {
			m.options.Logger.Error("cannot put the new logs in place yet, and will keep trying: " + err.Error())
		}
		if !clock.Sleep(m.ctx, retryDelay) {
			return err
		}
	}
}
