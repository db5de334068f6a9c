package lab_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestClustersSideBySideShareNothing(t *testing.T) {
	t.Parallel()
	for i := range 4 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			f := labtest.Start(t, lab.Options{Brokers: i}, "orders")
			labtest.Same(t, "addresses", len(f.Addrs()), max(i, 1))
			f.Must(f.Send(f.Client(), "orders", t.Name()))
			f.Holds("orders", t.Name())
		})
	}
}

func TestTheZeroOptionsReadNoEnvironmentAndLeaveNothing(t *testing.T) {
	temp := t.TempDir()
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, temp)
	}
	t.Setenv("KAFKA_NUM_PARTITIONS", "7")
	f := labtest.Open(t, lab.Options{}, "orders")
	labtest.Same(t, "topics", f.Topics(), []lab.Topic{{Name: "orders", Partitions: 1, ReplicationFactor: 1}})
	f.Put("orders", "a=1")

	f.Must(errors.Join(f.Close(), f.Close()))
	left, err := os.ReadDir(temp)
	f.Must(err)
	labtest.Same(t, "files left", len(left), 0)
	if err := f.Reset(f.Ctx); err == nil || !strings.Contains(err.Error(), "closed") {
		t.Errorf("a verb after Close gave %v", err)
	}
}

func TestAFailedStartSaysWhy(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err = errors.Join(err, free.Close()); err != nil {
		t.Fatal(err)
	}
	own := free.Addr().(*net.TCPAddr).Port
	for want, o := range map[string]lab.Options{
		"from 1 to 50":     {Brokers: -1},
		"log.retention.ms": {Settings: map[string]string{"log.retention.ms": "1d"}},
		"--brokers 3":      {Topics: []lab.Topic{{Name: "orders", ReplicationFactor: 3}}},
		"no spaces":        {Brokers: 3, Topics: []lab.Topic{{Name: "no spaces"}}},
		"broker 2 would both take port": {Brokers: 3, Settings: map[string]string{
			"listeners": fmt.Sprint("PLAINTEXT://localhost:", own-1), "minikafka.http.listener": free.Addr().String(),
		}},
		"in use": {Settings: map[string]string{"listeners": "PLAINTEXT://" + taken.Addr().String()}},
	} {
		if _, err := lab.Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestACancelledStartEnds(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := lab.Start(ctx, lab.Options{Brokers: 3}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestARestartKeepsDeclaredTopicsAndAddsMissingOnes(t *testing.T) {
	o := lab.Options{Brokers: 3, Dir: t.TempDir()}
	f := labtest.Start(t, o, "orders:3:3")
	f.Put("orders", "a=1")
	f.Must(f.Close())

	f = labtest.Open(t, o, "orders:5:1:retention.ms=1", "payments")
	labtest.Same(t, "partitions", [2]int32{f.Topics()[0].Partitions, f.Topics()[1].Partitions}, [2]int32{3, 1})
	f.Holds("orders", "a=1")
	for _, p := range f.Status(f.Ctx).Partitions {
		labtest.Same(t, "the leader", p.Leader, p.Replicas[0])
		labtest.Same(t, "the ISR", slices.Sorted(slices.Values(p.ISR)), slices.Sorted(slices.Values(p.Replicas)))
	}
}

func TestAStoppedNodeKeepsItsPort(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can hold a port that refuses")
	}
	f := labtest.Start(t, lab.Options{Brokers: 3})
	f.Must(f.Node(2).WithController().Kill(f.Ctx))
	if _, err := net.Dial("tcp", f.Addrs()[1]); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("a client got %v", err)
	}
	if _, err := net.Listen("tcp", f.Addrs()[1]); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("another listener got %v", err)
	}
	f.Must(f.Reset(f.Ctx))
}

func TestAStartThatRunsOutOfTimeSaysWhatItWaitedFor(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = lab.Start(ctx, lab.Options{Settings: map[string]string{
		"process.roles": "broker", "controller.quorum.voters": "9@" + silent.Addr().String(),
		"controller.listener.names": "CONTROLLER",
	}})
	if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "could not register with a controller") {
		t.Errorf("got %v", err)
	}
}
