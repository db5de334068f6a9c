package nodes_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestChaosAndFindingsOutlastAReset(t *testing.T) {
	f := labtest.Start(t, lab.Options{
		Chaos: &lab.ChaosOptions{Seed: new(int64(7)), Kinds: []string{"lost-reply"}, Intensity: "high"},
		Audit: true, Waive: []string{"duplicate-write"},
	}, "orders")
	for round := 1; round <= 2; round++ {
		f.Must(f.Send(f.Client(kgo.DisableIdempotentWrite()), "orders", "a"))
		f.Holds("orders", "a a")
		f.Must(f.Reset(f.Ctx))
		audit, err := f.Audit(lab.AuditOptions{})
		f.Must(err)
		labtest.Same(t, "waived", audit.Waived, []lab.Finding{{
			Code: "duplicate-write", ClientID: "kgo", Count: round,
			Text: `client "kgo" sent orders-0 offset 0 again as 1, after its reply was lost. ` +
				"Leave out kgo.DisableIdempotentWrite, which stands for enable.idempotence=false.",
		}})
	}
}

func TestChaosHealsWhatItBreaksAndSparesALoneReplica(t *testing.T) {
	t.Parallel()
	for topic, kills := range map[string]bool{"orders:1:3:min.insync.replicas=2": true, "orders:3:1": false} {
		t.Run(topic, func(t *testing.T) {
			f := labtest.Start(t, lab.Options{Brokers: 3, Audit: true, Waive: []string{"not-shaken"}}, topic)
			before := f.Status(f.Ctx)
			f.Must(labtest.ErrorOf(f.StartChaos(lab.ChaosOptions{Kinds: []string{"kill-node", "move-leader"}, Intensity: "high"})))
			client := f.Client()
			for i := 0; i < 10 || kills && f.Chaos().Met < 2; i++ {
				f.Must(f.Send(client, "orders", fmt.Sprint(i)))
			}
			labtest.Same(t, "shaken", !f.StopChaos().Unshaken, kills)
			after := f.Status(f.Ctx)
			for i, p := range after.Partitions {
				labtest.Same(t, "leader and ISR size", []int{int(p.Leader), len(p.ISR)},
					[]int{int(before.Partitions[i].Leader), len(before.Partitions[i].ISR)})
			}
		})
	}
}

func TestChaosGoesOnBesideAFault(t *testing.T) {
	f := labtest.Start(t, lab.Options{Chaos: &lab.ChaosOptions{Kinds: []string{"error"}, Intensity: "high"}}, "orders", "other")
	f.Must(labtest.ErrorOf(f.AddFault(lab.Fault{API: "Produce", Topic: "other", Error: "INVALID_RECORD"})))
	f.Fails(f.Send(f.Once(), "other", "a"), kerr.InvalidRecord)
	labtest.Same(t, "faults of chaos on a request that was refused whole", f.Chaos().Total, 0)
	f.Must(f.Send(f.Client(kgo.DisableIdempotentWrite()), "orders", "a"))
	labtest.Same(t, "faults that were met", f.Chaos().Met, 1)

	f.Must(labtest.ErrorOf(f.AddFault(lab.Fault{API: "Produce", Delay: lab.Duration(time.Millisecond)})))
	f.Must(f.Send(f.Client(kgo.DisableIdempotentWrite()), "orders", "b"))
	labtest.Same(t, "faults that were met beside a delay", f.Chaos().Met, 2)
	f.Holds("orders", "a b")
}

// verdicts keeps the errors of a test, and runs its cleanups on request.
type verdicts struct {
	testing.TB
	errors   []string
	cleanups []func()
}

func (v *verdicts) Cleanup(do func()) { v.cleanups = append(v.cleanups, do) }

func (v *verdicts) Errorf(format string, args ...any) {
	v.errors = append(v.errors, fmt.Sprintf(format, args...))
}

func TestATestWhoseChaosReachedNoClientFails(t *testing.T) {
	t.Parallel()
	v := &verdicts{TB: t}
	c := lab.New(v, lab.Options{Chaos: &lab.ChaosOptions{Intensity: "high"}, Topics: []lab.Topic{{Name: "orders"}}})
	_, err := c.Produce(t.Context(), "orders", lab.Record{}) // The lab's own requests are spared.
	for _, cleanup := range slices.Backward(v.cleanups) {
		cleanup()
	}
	if err != nil || len(v.errors) != 1 || !strings.HasPrefix(v.errors[0], "not-shaken: No client met a fault") {
		t.Errorf("got %v and %q", err, v.errors)
	}
}
