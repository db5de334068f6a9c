package client_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestAResetTellsUnixTimeFromAnOffset(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(nil), "orders")
	now := time.Now().UnixMilli()
	for _, ms := range []int64{now - 3000, now - 2000, now - 1000} {
		f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", lab.Record{TimestampMs: &ms})))
	}
	reset := func(to int64) (*lab.Group, error) {
		return f.ResetGroup(f.Ctx, "g", lab.GroupReset{To: fmt.Sprint(to), Topics: []string{"orders"}})
	}
	for to, want := range map[int64]int64{2: 2, 999_999_999: 3, now - 2000: 1, now - 9000: 0, now: 3} {
		g, err := reset(to)
		f.Must(err)
		labtest.Same(t, fmt.Sprint("the offset for ", to), *g.Partitions[0].Committed, want)
	}
	f.Fails(labtest.ErrorOf(reset(now/1000)), lab.ErrInvalid, "Unix seconds", fmt.Sprint(now/1000*1000))
}
