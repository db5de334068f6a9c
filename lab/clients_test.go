package lab_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/lab"
)

// lists waits until the JSON of the clients holds all the words.
func (f fixture) lists(words ...string) {
	f.t.Helper()
	f.until(func() string {
		text, err := json.Marshal(f.Clients(f.ctx))
		f.must(err)
		if slices.ContainsFunc(words, func(w string) bool { return !bytes.Contains(text, []byte(w)) }) {
			return fmt.Sprintf("%s lacks some of %q", text, words)
		}
		return ""
	})
}

func summary(r lab.Request) string {
	text := r.ClientID + " " + r.API
	for _, p := range r.Partitions {
		text += " " + p.Topic
		if p.LastOffset != nil {
			text += fmt.Sprintf(" %d..%d", *p.Offset, *p.LastOffset)
		}
	}
	return strings.Join(strings.Fields(text+" "+r.Error+" "+r.Fault), " ")
}

func (f fixture) traces(filter lab.TraceFilter, want ...string) {
	f.t.Helper()
	trace, err := f.Trace(f.ctx, filter)
	f.must(err)
	var got []string
	for _, r := range trace.Requests {
		got = append(got, summary(r))
	}
	same(f.t, "the trace", got, want)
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
	o := quickGroups(nil)
	o.Logger = logging.New(&log, slog.LevelInfo)
	f := start(t, o, "orders:1:1:max.message.bytes=200")
	producer := f.once(kgo.ClientID("shop"), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.SoftwareNameAndVersion("app", "1.2"))
	f.must(f.send(producer, "orders", "small"))
	for range 2 {
		f.fails(f.send(producer, "orders", strings.Repeat("large", 100)), kerr.MessageTooLarge)
	}
	f.next(f.member("reader", "orders"))
	f.inject(lab.Fault{API: "Produce", Error: "POLICY_VIOLATION", Count: 1})
	f.fails(f.send(producer, "orders", "small"), kerr.PolicyViolation)

	f.traces(lab.TraceFilter{ClientID: "shop"}, "shop Produce orders MESSAGE_TOO_LARGE",
		"shop Produce orders MESSAGE_TOO_LARGE", "shop Produce orders POLICY_VIOLATION refused")
	f.traces(lab.TraceFilter{Group: "g", API: "joingroup"}, "reader JoinGroup MEMBER_ID_REQUIRED")
	f.fails(errorOf(f.Trace(f.ctx, lab.TraceFilter{API: "Write"})), lab.ErrInvalid, "Produce")
	same(t, "the count", f.metric("request_errors_total", "MESSAGE_TOO_LARGE"), 2)
	same(t, "lines", [3]int{log.count("MESSAGE_TOO_LARGE client=shop"), log.count("MEMBER_ID"), log.count("POLICY")}, [3]int{1})
	f.lists(`"software":"app","version":"1.2","principal":"User:ANONYMOUS"`, `"writes":["orders"],"lastError"`,
		`"groups":["g"],"reads":["orders"],"writes":[],"problems":[]`)

	f.must(f.Reset(f.ctx))
	f.traces(lab.TraceFilter{ClientID: "shop"})
}

func TestAFollowerSeesARecordsWayWithoutItsContents(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:1:3")
	producer := f.client(kgo.ClientID("shop"))
	f.must(f.send(producer, "orders", "unseen"))
	ctx, stop := context.WithCancel(f.ctx)
	defer stop()
	requests, err := f.FollowTrace(ctx, lab.TraceFilter{Topic: "orders"})
	f.must(err)
	f.must(f.send(producer, "orders", "confidential"))
	f.next(f.client(kgo.ClientID("reader"), kgo.ConsumeTopics("orders")))
	var moved []string
	for r := range requests {
		if text := fmt.Sprintf("%+v", r); strings.Contains(text, "confidential") || strings.Contains(text, "peer") {
			t.Errorf("the trace holds %s", text)
		}
		if r.Partitions[0].LastOffset != nil {
			moved = append(moved, summary(r))
			if len(moved) == 2 {
				break
			}
		}
	}
	same(t, "what moved", moved, []string{"shop Produce orders 1..1", "reader Fetch orders 0..1"})
}

func TestClientsThatNeverGetThroughAreNamed(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	conn, err := new(net.Dialer).DialContext(f.ctx, "tcp", f.Addrs()[0])
	f.must(err)
	defer conn.Close()
	f.must(errorOf(conn.Write([]byte("GET / HTTP/1.1\r\n\r\n"))))
	_ = f.client(kgo.DialTLSConfig(&tls.Config{}), kgo.RequestRetries(0)).Ping(f.ctx)
	f.lists("wrong-protocol", "speaks HTTP", "speaks TLS")

	ask := func(id string) {
		seed := f.client(kgo.ClientID(id)).SeedBrokers()[0]
		for range 3 {
			f.must(errorOf(kmsg.NewPtrMetadataRequest().RequestWith(f.ctx, seed)))
		}
	}
	ask("monitor")
	f.must(f.Node(1).Advertise(f.ctx, "", "elsewhere.invalid:9092"))
	ask("lost")
	f.lists("unreachable-address", "elsewhere.invalid:9092", "advertised.listeners")
	clients := f.Clients(f.ctx).Clients
	same(t, "the last client and its problems", fmt.Sprint(clients[len(clients)-1].ClientID, clients[len(clients)-1].Problems), "monitor[]")
}

func TestAFailedLoginIsNamedWithoutItsPassword(t *testing.T) {
	f := start(t, lab.Options{Users: map[string]string{"anna": "right"}, Trace: true,
		Settings: map[string]string{"connection.failed.authentication.delay.ms": "0"}})
	_ = f.client(kgo.ClientID("forgetful"), kgo.SASL(plain.Auth{User: "anna", Pass: "hunter2"}.AsMechanism())).Ping(f.ctx)
	_ = f.client(kgo.ClientID("naive")).Ping(f.ctx)
	f.lists("login-failed", "SASL_AUTHENTICATION_FAILED", "LOGIN_MISSING")
	trace, err := f.Trace(f.ctx, lab.TraceFilter{})
	f.must(err)
	if strings.Contains(fmt.Sprint(trace, f.Clients(f.ctx)), "hunter2") {
		t.Error("the password was kept")
	}
}
