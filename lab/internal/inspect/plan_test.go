package inspect_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestAPlanCountsSkippedTimeAndComesTrue(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 2}, "orders:1:2:retention.ms=-1")
	f.Put("orders", "a=1", "b=2", "c=3")
	f.Must(labtest.ErrorOf(f.Roll(f.Ctx, "orders")))
	f.Skip(12 * labtest.Day)
	f.Must(f.Commit("billing", "orders", 3))
	before, err := f.Disk(f.Ctx)
	f.Must(err)
	orders := before.Topics[slices.IndexFunc(before.Topics, func(t lab.TopicDisk) bool { return t.Topic == "orders" })]
	labtest.Same(t, "one copy", 2*orders.OneCopyBytes, orders.SizeBytes)
	labtest.Same(t, "the outlook", *orders.Outlook, lab.Outlook{LevelBytes: &orders.SizeBytes})

	plan, err := f.PlanToFree(f.Ctx, 1)
	f.Must(err)
	step := plan.Steps[0]
	labtest.Same(t, "the step", fmt.Sprint(step.Key, step.Value, step.Records, step.Losses), "retention.ms864000000 3 []")
	labtest.Same(t, "freed", plan.FreedBytes, orders.SizeBytes)
	f.Holds("orders", "a=1 b=2 c=3")
	f.Must(f.AlterTopic(f.Ctx, "orders", lab.TopicChange{Set: map[string]string{step.Key: fmt.Sprint(step.Value)}}))
	f.Skip(time.Second)
	f.Holds("orders", "")
}
