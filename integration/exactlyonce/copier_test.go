//go:build unix && long

package exactlyonce

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/replication/rig"
)

// sessionTimeout is the shortest that a broker allows by default.
const sessionTimeout = 6 * time.Second

// TestMain lets the test binary serve as the application too.
func TestMain(m *testing.M) {
	if len(os.Args) == 6 && os.Args[1] == "copy" {
		log.Fatal(copyRecords(context.Background(), os.Args[2], os.Args[3], os.Args[4], os.Args[5]))
	}
	rig.Main(m)
}

// copyRecords is the application. It gives up on any error, as franz-go advises, and counts on being started again.
func copyRecords(ctx context.Context, name, bootstrap, source, target string) error {
	session, err := kgo.NewGroupTransactSession(
		kgo.SeedBrokers(strings.Split(bootstrap, ",")...), kgo.MetadataMinAge(50*time.Millisecond),
		kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, nil)),
		kgo.ConsumeTopics(source), kgo.FetchMaxWait(500*time.Millisecond),
		kgo.ConsumerGroup(source), kgo.InstanceID(name), kgo.SessionTimeout(sessionTimeout), kgo.HeartbeatInterval(time.Second),
		kgo.TransactionalID(name), kgo.TransactionTimeout(sessionTimeout),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
	)
	if err != nil {
		return err
	}
	// This aborts what an earlier run left open, whose offsets would otherwise hold up the group.
	if _, _, err := session.Client().ProducerID(ctx); err != nil {
		return err
	}
	for {
		fetched := session.PollFetches(ctx).Records()
		if err := session.Begin(); err != nil {
			return err
		}
		var copies []*kgo.Record
		for _, r := range fetched {
			copies = append(copies, &kgo.Record{Topic: target, Partition: r.Partition, Value: r.Value})
		}
		if err := session.ProduceSync(ctx, copies...).FirstErr(); err != nil {
			return err
		}
		time.Sleep(10 * time.Millisecond) // So that most faults find a transaction open.
		if _, err := session.End(ctx, kgo.TryCommit); err != nil {
			return err
		}
	}
}

// copier keeps one process of the application running.
type copier struct {
	name    string
	process atomic.Pointer[os.Process]
}

func startCopier(r *rig.Rig, source, target string) *copier {
	c := &copier{name: r.Name()}
	output, err := os.Create(filepath.Join(r.Dir, c.name+".out"))
	kit.Must(r.T, err)
	start := func() (*exec.Cmd, error) {
		cmd := exec.CommandContext(r.T.Context(), os.Args[0], "copy", c.name, strings.Join(r.Addrs(), ","), source, target)
		cmd.Stderr, cmd.SysProcAttr = output, cluster.DieWithParent()
		if err := cmd.Start(); err != nil {
			return nil, err
		}
		c.process.Store(cmd.Process)
		return cmd, nil
	}
	cmd, err := start()
	kit.Must(r.T, err)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer output.Close()
		for err == nil { // Once the test is over, a start fails.
			fmt.Fprintln(output, "ended:", cmd.Wait())
			cmd, err = start()
		}
	}()
	r.T.Cleanup(func() { <-ended })
	return c
}

func (c *copier) signal(s syscall.Signal) {
	_ = c.process.Load().Signal(s) // It may just have given up.
}
