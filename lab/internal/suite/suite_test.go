package suite_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

type suite struct {
	labtest.Fixture
	t *testing.T
}

func start(t *testing.T, o lab.Options, topics ...string) suite {
	return suite{labtest.Start(t, o, topics...), t}
}

func (s suite) begin(name string) int64 {
	s.t.Helper()
	test, err := s.BeginTest(s.Ctx, lab.TestOptions{Name: name})
	s.Must(err)
	return test.ID
}

func (s suite) end(id int64) *lab.Verdict {
	s.t.Helper()
	verdict, err := s.EndTest(s.Ctx, id, lab.TestEnd{Command: []string{"run", "it alone"}})
	s.Must(err)
	return verdict
}

func (s suite) run(name string, test func()) *lab.Verdict {
	s.t.Helper()
	id := s.begin(name)
	test()
	return s.end(id)
}

func (s suite) hasTopics(want string) {
	s.t.Helper()
	var names []string
	for _, t := range s.Topics() {
		if !strings.HasPrefix(t.Name, "__") {
			names = append(names, t.Name)
		}
	}
	labtest.Same(s.t, "the topics", strings.Join(names, " "), want)
}

// relay is an application that outlives the tests. It copies each record, once gate lets it, and then commits.
func (s suite) relay(group, from, to string, gate func()) {
	client := s.Client(kgo.ClientID(group), kgo.ConsumerGroup(group), kgo.ConsumeTopics(from), kgo.DisableAutoCommit(),
		kgo.AllowAutoTopicCreation())
	ctx, cancel := context.WithCancel(s.Ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			for _, r := range client.PollFetches(ctx).Records() {
				gate()
				if client.ProduceSync(ctx, &kgo.Record{Topic: to, Key: r.Key, Value: r.Value}).FirstErr() == nil {
					_ = client.CommitRecords(ctx, r)
				}
			}
		}
	}()
	s.t.Cleanup(func() {
		cancel()
		<-done
	})
	s.Must(s.Wait(s.Ctx, lab.Condition{Group: group, Members: new(1)}))
}

func TestWithNoClientConnectedTheResetIsFull(t *testing.T) {
	s := start(t, lab.Options{}, "orders")
	for range 10 {
		s.run("test", func() {
			s.hasTopics("orders")
			s.Put("made", "a=1")
			s.Put("orders", "a=1")
			reader := s.Member("reader", "orders", kgo.FetchMaxWait(time.Minute))
			labtest.Same(t, "the first offset", s.Next(reader).Offset, 0)
			reader.Close()
		})
	}
}

func TestALongLivedApplicationKeepsItsTopicsWhileItHasNoConnection(t *testing.T) {
	s := start(t, lab.Options{})
	s.Put("declared", "a=1")
	for range 2 {
		test, err := s.BeginTest(s.Ctx, lab.TestOptions{Name: "test", LongLived: true})
		s.Must(err)
		s.hasTopics("declared")
		s.Put("made", "a=1")
		s.end(test.ID)
	}
}

func TestALongLivedApplicationsWorkStaysInTheTestThatCausedIt(t *testing.T) {
	for _, brokers := range []int{1, 3} {
		t.Run(fmt.Sprint(brokers, " brokers"), func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "orders.jsonl"), []byte(`{"key": "f", "value": 0}`), 0o644); err != nil {
				t.Fatal(err)
			}
			s := start(t, lab.Options{Brokers: brokers, Fixtures: dir, Audit: true}, "orders", "invoices")
			slowly := func() { time.Sleep(5 * time.Millisecond) } // So that work is in flight when a test ends.
			s.relay("billing", "orders", "invoices", slowly)
			s.relay("mailing", "invoices", "mails", slowly)
			for i := range 5 {
				verdict := s.run(fmt.Sprint("test ", i), func() {
					s.Put("orders", fmt.Sprint("k=", i))
					s.Must(s.Wait(s.Ctx, lab.Condition{Idle: true}))
					s.Holds("mails", fmt.Sprint("f=0 k=", i))
					s.Put("orders", "in=flight", "as=well")
				})
				labtest.Same(t, "the verdict", *verdict, lab.Verdict{Passed: true, Findings: []lab.Finding{}, Notes: []string{}})
			}
		})
	}
}

func TestAClientThatHungUpDuringAFetchIsNotConnected(t *testing.T) {
	s := start(t, lab.Options{}, "orders")
	s.run("first", func() {
		s.Put("orders", "a=1")
		conn, err := new(net.Dialer).DialContext(s.Ctx, "tcp", s.Addrs()[0])
		s.Must(err)
		defer conn.Close()
		fetch := &kmsg.FetchRequest{Version: 4, ReplicaID: -1, MaxWaitMillis: 60_000, MinBytes: 1, MaxBytes: 1000}
		fetch.Topics = []kmsg.FetchRequestTopic{{Topic: "orders", Partitions: []kmsg.FetchRequestTopicPartition{{FetchOffset: 1}}}}
		s.Must(labtest.ErrorOf(conn.Write(kmsg.NewRequestFormatter().AppendRequest(nil, fetch, 1))))
		s.Until(func() string {
			if len(s.Clients(s.Ctx).Clients) == 0 {
				return "the fetch has not come"
			}
			return ""
		})
	})
	s.run("second", func() { s.Spans("orders", 0, 0) })
}

func TestWhatATestMadeIsUndoneUnlessItIsStillInUse(t *testing.T) {
	s := start(t, lab.Options{Brokers: 2}, "declared:1:1:retention.ms=-1", "deleted", "grown")
	producer := s.Client()
	s.run("first", func() {
		s.Must(s.CreateTopic(s.Ctx, lab.Topic{Name: "made"}))
		s.Must(s.CreateTopic(s.Ctx, lab.Topic{Name: "used"}))
		s.Must(s.Send(producer, "used", "x"))
		s.Must(s.DeleteTopic(s.Ctx, "deleted"))
		s.Must(s.AlterTopic(s.Ctx, "grown", lab.TopicChange{Partitions: 3}))
		s.Must(s.AlterTopic(s.Ctx, "declared", lab.TopicChange{Set: map[string]string{"retention.ms": "1000000"}}))
		s.Must(labtest.ErrorOf(s.ResetGroup(s.Ctx, "made", lab.GroupReset{To: "0", Topics: []string{"declared"}})))
		abandoned := s.Client(kgo.TransactionalID("gone"))
		s.Must(abandoned.BeginTransaction())
		s.Must(s.Send(abandoned, "declared", "open"))
		abandoned.Close()
		s.Must(labtest.ErrorOf(kadm.NewClient(producer).AlterBrokerConfigs(s.Ctx,
			[]kadm.AlterConfig{{Name: "message.max.bytes", Value: new("500")}})))
		s.Skip(time.Second)
		s.Inject(lab.Fault{API: "Produce", Error: "INVALID_RECORD"})
		s.Must(s.Node(2).Kill(s.Ctx))
	})
	s.run("second", func() {
		s.hasTopics("declared deleted grown used")
		labtest.Same(t, "the topics", fmt.Sprint(s.Topics()[2:5]), "[{declared 1 1 map[retention.ms:-1]} {deleted 1 1 map[]} {grown 1 1 map[]}]")
		s.Fails(labtest.ErrorOf(s.Group(s.Ctx, "made")), lab.ErrNotFound)
		labtest.Same(t, "skipped", s.Skipped(), 0)
		s.Must(s.CreateTopic(s.Ctx, lab.Topic{Name: "used"})) // As the first test could.
		s.Must(s.ExpectEmpty(s.Ctx, "used"))
		long := strings.Repeat("x", 600)
		s.Put("declared", "k="+long)
		s.Selects("declared", lab.Selection{Committed: true}, long)
	})
}

func TestEveryTestBeginsWithTheSnapshotUnderAConnectedClient(t *testing.T) {
	other := start(t, lab.Options{}, "orders", "users")
	other.Put("orders", "a=1", "b=2", "c=3")
	other.Must(labtest.ErrorOf(other.ResetGroup(other.Ctx, "g", lab.GroupReset{To: "2", Topics: []string{"orders"}})))
	other.Skip(6 * 24 * time.Hour)
	var archive bytes.Buffer
	other.Must(other.SaveSnapshot(other.Ctx, &archive))
	path := filepath.Join(t.TempDir(), "state.tar")
	other.Must(os.WriteFile(path, archive.Bytes(), 0o600))

	s := suite{labtest.Open(t, lab.Options{Snapshot: path}), t}
	producer := s.Client()
	for range 3 {
		s.run("test", func() {
			s.Holds("orders", "a=1 b=2 c=3")
			labtest.Same(t, "the group's lag", *s.TheGroup().Lag, 1)
			s.Must(s.DeleteTopic(s.Ctx, "users"))
			s.Must(s.Send(producer, "orders", "new"))
			s.Must(labtest.ErrorOf(s.Roll(s.Ctx, "orders")))
			s.Must(labtest.ErrorOf(s.ResetGroup(s.Ctx, "g", lab.GroupReset{To: "latest"})))
			s.Skip(12 * time.Hour)
			s.Holds("orders", "a=1 b=2 c=3 new")
		})
	}
}

func TestAStuckConsumerIsWaitedForOnce(t *testing.T) {
	s := start(t, lab.Options{}, "orders")
	s.Member("stuck", "orders")
	s.Must(s.Wait(s.Ctx, lab.Condition{Group: "g", Members: new(1)}))
	write := func() { s.Put("orders", "a=1") }
	s.run("first", write)
	labtest.Same(t, "the note", strings.Contains(s.run("second", write).Notes[0], `group "g" did not finish`), true)

	ctx, cancel := context.WithTimeout(s.Ctx, 5*time.Second) // Less than one wait for it takes.
	defer cancel()
	s.Must(labtest.ErrorOf(s.BeginTest(ctx, lab.TestOptions{Name: "third"})))
	s.Holds("orders", "")
}

func TestTestsThatOverlapAreNeverResetUnder(t *testing.T) {
	s := start(t, lab.Options{}, "orders")
	outer := s.begin("outer")
	s.Put("orders", "a=1")
	s.run("inner", func() { s.Put("orders", "b=2") })
	s.run("another", func() { s.Holds("orders", "a=1 b=2") })
	s.end(outer)
	s.run("later", func() { s.Holds("orders", "") })
	s.Fails(labtest.ErrorOf(s.EndTest(s.Ctx, outer, lab.TestEnd{})), lab.ErrNotFound)
}

// sendFive retries without idempotence, so a lost reply makes a duplicate.
func (s suite) sendFive() {
	producer := s.Client(kgo.DisableIdempotentWrite())
	defer producer.Close()
	for i := range 5 {
		s.Must(s.Send(producer, "orders", fmt.Sprint(i)))
	}
}

func TestAFindingFailsOnlyTheTestInWhichItHappened(t *testing.T) {
	s := start(t, lab.Options{Audit: true, Chaos: &lab.ChaosOptions{Faults: []string{"lost-reply:Produce:3"}, Test: "careless"}}, "orders")
	labtest.Same(t, "the test before", s.run("before", s.sendFive).Passed, true)
	verdict := s.run("careless", s.sendFive)
	for _, line := range []string{
		"finding: duplicate-write: ", "chaos: lost-reply:Produce:3,",
		"replay: minikafka run --chaos-faults lost-reply:Produce:3 --audit -- run 'it alone'\n",
	} {
		if verdict.Passed || !strings.Contains(verdict.Report, line) {
			t.Errorf("the report lacks %q:\n%s", line, verdict.Report)
		}
	}
	labtest.Same(t, "the test after", s.run("after", s.sendFive).Passed, true)
}

func TestATestThatMeetsNoneOfItsPinnedFaultsIsToldSo(t *testing.T) {
	s := start(t, lab.Options{Chaos: &lab.ChaosOptions{Faults: []string{"error:Produce:3"}}}, "orders")
	labtest.Same(t, "the notes after five writes", s.run("sends", s.sendFive).Notes, []string{})
	if notes := s.run("sends nothing", func() {}).Notes; len(notes) != 1 || !strings.HasPrefix(notes[0], "not-shaken: ") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestATestsFaultsFollowFromTheSeedAndItsName(t *testing.T) {
	o := lab.Options{Chaos: &lab.ChaosOptions{Seed: new(int64(7)), Kinds: []string{"error", "lost-request", "lost-reply"}}}
	faultsOf := func(s suite, name string) (faults []string) {
		s.run(name, func() {
			for range 3 {
				s.sendFive()
			}
		})
		for _, f := range s.Chaos().Faults {
			faults = append(faults, f.Pin())
		}
		return faults
	}
	whole := start(t, o, "orders")
	first, second := faultsOf(whole, "first"), faultsOf(whole, "second")
	if len(first) == 0 || fmt.Sprint(first) == fmt.Sprint(second) {
		t.Errorf("two tests met %v and %v", first, second)
	}
	labtest.Same(t, "alone", faultsOf(suite{labtest.Open(t, o, "orders"), t}, "second"), second)
}

func TestADeadLetterTopicIsEmptyWhetherOrNotItExists(t *testing.T) {
	s := start(t, lab.Options{}, "customer-orders")
	s.Must(s.ExpectEmpty(s.Ctx, "customer-orders.DLT"))
	s.Put("customer-orders.DLT", "k=poison") // As a client's write would, it makes the topic.
	s.Fails(s.ExpectEmpty(s.Ctx, "customer-orders.DLT"), lab.ErrConflict, `"poison"`)
	s.Fails(s.ExpectEmpty(s.Ctx, "customer-orders-dlq"), lab.ErrNotFound, `did you mean "customer-orders.DLT"`)
	s.Must(s.ExpectEmpty(s.Ctx, "customer-orders"))
}

func TestAnAbandonedTransactionFailsTheTestThatLeftIt(t *testing.T) {
	s := start(t, lab.Options{Audit: true}, "orders")
	guilty := s.run("guilty", func() {
		producer := s.Client(kgo.TransactionalID("checkout"))
		s.Must(producer.BeginTransaction())
		s.Must(producer.ProduceSync(s.Ctx, &kgo.Record{Topic: "orders"}).FirstErr())
		producer.Close()
	})
	if !strings.Contains(guilty.Report, "finding: abandoned-transaction") {
		t.Errorf("the guilty test got %+v", guilty)
	}
	if innocent := s.run("innocent", func() {}); !innocent.Passed {
		t.Errorf("the next test got %+v", innocent)
	}
}

func TestAFailureNamesTheTestThatNeverEnded(t *testing.T) {
	s := start(t, lab.Options{})
	s.begin("crashed")
	verdict, err := s.EndTest(s.Ctx, s.begin("next"), lab.TestEnd{Failed: true})
	s.Must(err)
	if !strings.Contains(verdict.Report, `the test "crashed", with the id 1, had not ended`) {
		t.Errorf("got %+v", verdict)
	}
}
