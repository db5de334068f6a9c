package nodes_test

import (
	"fmt"
	"testing"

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
			f := labtest.Start(t, lab.Options{Brokers: 3, Audit: true}, topic)
			before := f.Status(f.Ctx)
			f.Must(labtest.ErrorOf(f.StartChaos(lab.ChaosOptions{Kinds: []string{"kill-node", "move-leader"}, Intensity: "high"})))
			client := f.Client()
			for i := 0; i < 10 || kills && f.Chaos().Total < 2; i++ {
				f.Must(f.Send(client, "orders", fmt.Sprint(i)))
			}
			labtest.Same(t, "shaken", f.StopChaos().Total > 0, kills)
			after := f.Status(f.Ctx)
			for i, p := range after.Partitions {
				labtest.Same(t, "leader and ISR size", []int{int(p.Leader), len(p.ISR)},
					[]int{int(before.Partitions[i].Leader), len(before.Partitions[i].ISR)})
			}
		})
	}
}
