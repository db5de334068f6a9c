package inspect_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func traces(f labtest.Fixture, filter lab.TraceFilter, want ...string) {
	f.T.Helper()
	trace, err := f.Trace(f.Ctx, filter)
	f.Must(err)
	var got []string
	for _, r := range trace.Requests {
		got = append(got, labtest.Summary(r))
	}
	labtest.Same(f.T, "the trace", got, want)
}

type sharedLog struct {
	sync.Mutex
	text strings.Builder
}

func (l *sharedLog) Write(line []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(line)
}

func (l *sharedLog) count(text string) int {
	l.Lock()
	defer l.Unlock()
	return strings.Count(l.text.String(), text)
}

func TestARefusalIsAlwaysTracedAndCountedAndIsLoggedOnce(t *testing.T) {
	var log sharedLog
	o := labtest.QuickGroups(nil)
	o.Logger = logging.New(&log, slog.LevelInfo)
	f := labtest.Start(t, o, "orders:1:1:max.message.bytes=200")
	producer := f.Once(kgo.ClientID("shop"), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.SoftwareNameAndVersion("app", "1.2"))
	f.Must(f.Send(producer, "orders", "small"))
	for range 2 {
		f.Fails(f.Send(producer, "orders", strings.Repeat("large", 100)), kerr.MessageTooLarge)
	}
	f.Next(f.Member("reader", "orders"))
	f.Inject(lab.Fault{API: "Produce", Error: "POLICY_VIOLATION", Count: 1})
	f.Fails(f.Send(producer, "orders", "small"), kerr.PolicyViolation)

	traces(f, lab.TraceFilter{ClientID: "shop"}, "shop Produce orders MESSAGE_TOO_LARGE",
		"shop Produce orders MESSAGE_TOO_LARGE", "shop Produce orders POLICY_VIOLATION refused")
	traces(f, lab.TraceFilter{Group: "g", API: "joingroup"}, "reader JoinGroup MEMBER_ID_REQUIRED")
	f.Fails(labtest.ErrorOf(f.Trace(f.Ctx, lab.TraceFilter{API: "Write"})), lab.ErrInvalid, "Produce")
	labtest.Same(t, "the count", f.Metric("request_errors_total", "MESSAGE_TOO_LARGE"), 2)
	labtest.Same(t, "lines", [3]int{log.count("MESSAGE_TOO_LARGE client=shop"), log.count("MEMBER_ID"), log.count("POLICY")}, [3]int{1})
	f.Lists(`"software":"app","version":"1.2","principal":"User:ANONYMOUS"`, `"writes":["orders"],"lastError"`,
		`"groups":["g"],"reads":["orders"],"writes":[],"problems":[]`)

	f.Must(f.Reset(f.Ctx))
	traces(f, lab.TraceFilter{ClientID: "shop"})
}

func TestAFollowerSeesARecordsWayWithoutItsContents(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3")
	producer := f.Client(kgo.ClientID("shop"))
	f.Must(f.Send(producer, "orders", "unseen"))
	ctx, stop := context.WithCancel(f.Ctx)
	defer stop()
	requests, err := f.FollowTrace(ctx, lab.TraceFilter{Topic: "orders"})
	f.Must(err)
	f.Must(f.Send(producer, "orders", "confidential"))
	f.Next(f.Client(kgo.ClientID("reader"), kgo.ConsumeTopics("orders")))
	var moved []string
	for r := range requests {
		if text := fmt.Sprintf("%+v", r); strings.Contains(text, "confidential") || strings.Contains(text, "peer") {
			t.Errorf("the trace holds %s", text)
		}
		if r.Partitions[0].LastOffset != nil {
			moved = append(moved, labtest.Summary(r))
			if len(moved) == 2 {
				break
			}
		}
	}
	labtest.Same(t, "what moved", moved, []string{"shop Produce orders 1..1", "reader Fetch orders 0..1"})
}

func TestClientsThatNeverGetThroughAreNamed(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	conn, err := new(net.Dialer).DialContext(f.Ctx, "tcp", f.Addrs()[0])
	f.Must(err)
	defer conn.Close()
	f.Must(labtest.ErrorOf(conn.Write([]byte("GET / HTTP/1.1\r\n\r\n"))))
	_ = f.Client(kgo.DialTLSConfig(&tls.Config{}), kgo.RequestRetries(0)).Ping(f.Ctx)
	f.Lists("wrong-protocol", "speaks HTTP", "speaks TLS")

	ask := func(id string) {
		seed := f.Client(kgo.ClientID(id)).SeedBrokers()[0]
		for range 3 {
			f.Must(labtest.ErrorOf(kmsg.NewPtrMetadataRequest().RequestWith(f.Ctx, seed)))
		}
	}
	ask("monitor")
	f.Must(f.Node(1).Advertise(f.Ctx, "", "elsewhere.invalid:9092"))
	ask("lost")
	f.Lists("unreachable-address", "elsewhere.invalid:9092", "advertised.listeners")
	clients := f.Clients(f.Ctx).Clients
	labtest.Same(t, "the last client and its problems", fmt.Sprint(clients[len(clients)-1].ClientID, clients[len(clients)-1].Problems), "monitor[]")
}

func TestAFailedLoginIsNamedWithoutItsPassword(t *testing.T) {
	f := labtest.Start(t, lab.Options{Users: map[string]string{"anna": "right"}, Trace: true,
		Settings: map[string]string{"connection.failed.authentication.delay.ms": "0"}})
	_ = f.Client(kgo.ClientID("forgetful"), kgo.SASL(plain.Auth{User: "anna", Pass: "hunter2"}.AsMechanism())).Ping(f.Ctx)
	_ = f.Client(kgo.ClientID("naive")).Ping(f.Ctx)
	f.Lists("login-failed", "SASL_AUTHENTICATION_FAILED", "LOGIN_MISSING")
	trace, err := f.Trace(f.Ctx, lab.TraceFilter{})
	f.Must(err)
	if strings.Contains(fmt.Sprint(trace, f.Clients(f.Ctx)), "hunter2") {
		t.Error("the password was kept")
	}
}
