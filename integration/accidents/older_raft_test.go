package accidents

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

// copyRaftLogs copies the Raft log of every node in a folder, and returns what puts them back.
func copyRaftLogs(t *testing.T, dir string) (putThemBack func()) {
	folders, _ := filepath.Glob(filepath.Join(dir, "node-*", raft))
	if folders == nil {
		folders = []string{filepath.Join(dir, raft)}
	}
	backups := map[string]string{}
	for _, folder := range folders {
		backups[folder] = t.TempDir()
		kit.Must(t, os.CopyFS(backups[folder], os.DirFS(folder)))
	}
	return func() {
		for folder, backup := range backups {
			putBack(t, folder, backup)
		}
	}
}

func (r *run) write(topic string, records ...lab.Record) {
	r.t.Helper()
	_, err := r.Produce(r.t.Context(), topic, records...)
	kit.Must(r.t, err)
}

func (r *run) leaderEpoch(topic string) (epoch int32) {
	r.t.Helper()
	kit.Eventually(r.t, func() error {
		ends, err := kadm.NewClient(r.client()).ListEndOffsets(r.t.Context(), topic)
		end, _ := ends.Lookup(topic, 0)
		epoch = end.LeaderEpoch
		if err == nil && end.Err != nil {
			return fmt.Errorf("%s-0: %w", topic, end.Err)
		}
		return err
	})
	return epoch
}

func TestAnOlderRaftLogDoesNotTakeLeaderEpochsBack(t *testing.T) {
	t.Parallel()
	for _, noticed := range []bool{true, false} {
		dir := t.TempDir()
		start(t, 1, dir).fill("orders").stop()
		putThemBack := copyRaftLogs(t, dir)
		var last int32
		for range 3 {
			r := start(t, 1, dir)
			r.write("orders", lab.Record{Partition: new(int32(0))})
			last = r.leaderEpoch("orders")
			r.stop()
		}
		putThemBack()
		if !noticed {
			kit.Must(t, os.Remove(filepath.Join(dir, "minikafka-raft-index")))
		}
		r := start(t, 1, dir)
		kit.Equal(t, "the epoch has risen", r.leaderEpoch("orders") > last, true)
		kit.Equal(t, "records", r.count("orders"), 13)
	}
}

func TestAnOlderRaftLogDoesNotBringBackAShorterRetention(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	r := start(t, 1, dir).fill("orders")
	putThemBack := copyRaftLogs(t, dir)
	kit.Must(t, r.AlterTopic(ctx, "orders", lab.TopicChange{Set: map[string]string{"retention.ms": "-1"}}))
	r.stop()
	putThemBack()
	r = start(t, 1, dir)
	has(t, r.warnings(), "older copy", "topic orders now has retention.ms=-1")
	_, err := r.Advance(ctx, 30*24*time.Hour)
	kit.Must(t, err)
	kit.Equal(t, "records", r.count("orders"), 10)
	r.stop()
	kit.Equal(t, "warnings at the next start", start(t, 1, dir).warnings(), "")
}

func TestOlderRaftLogsDoNotElectAReplicaThatFellBehindSince(t *testing.T) {
	t.Parallel()
	for behind := int32(1); behind <= 3; behind++ {
		dir := t.TempDir()
		start(t, 3, dir).fill("orders").stop()
		putThemBack := copyRaftLogs(t, dir)
		r := start(t, 3, dir)
		kit.Must(t, r.Node(behind).Stop(t.Context()))
		r.write("orders", lab.Record{Partition: new(int32(0))}, lab.Record{Partition: new(int32(1))})
		r.stop()
		putThemBack()
		r = start(t, 3, dir)
		kit.Equal(t, "records", r.count("orders"), 12)
		r.stop()
	}
}

func TestOlderRaftLogsDoNotDeleteAReplicaThatMovedSince(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	r := start(t, 3, dir)
	moveTo := func(broker int32) {
		var plan kadm.AlterPartitionAssignmentsReq
		plan.Assign("orders", 0, []int32{broker})
		_, err := kadm.NewClient(r.client()).AlterPartitionAssignments(ctx, plan)
		kit.Must(t, err)
		kit.Eventually(t, func() error {
			want := filepath.Join(dir, fmt.Sprint("node-", broker), "orders-0")
			if got, _ := filepath.Glob(filepath.Join(dir, "node-*", "orders-0")); len(got) != 1 || got[0] != want {
				return fmt.Errorf("the replicas are %v", got)
			}
			return nil
		})
	}
	kit.Must(t, r.CreateTopic(ctx, lab.Topic{Name: "orders", ReplicationFactor: 1}))
	r.write("orders", lab.Record{Value: lab.Bytes("kept")})
	moveTo(2)
	moveTo(1)
	putThemBack := copyRaftLogs(t, dir)
	moveTo(2)
	r.stop()
	putThemBack()
	has(t, start(t, 3, dir).warnings(), "orders-0 aside", "offsets 0 to 0 are not served")
}
