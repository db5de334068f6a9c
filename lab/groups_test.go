package lab_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/minikafka/minikafka/lab"
)

// quickGroups has a group of one form at once.
func quickGroups(settings map[string]string) lab.Options {
	all := map[string]string{"group.initial.rebalance.delay.ms": "0", "offsets.topic.num.partitions": "1"}
	maps.Copy(all, settings)
	return lab.Options{Settings: all}
}

// until repeats a check until it has no complaint.
func (f fixture) until(check func() (complaint string)) {
	f.t.Helper()
	for complaint := check(); complaint != ""; complaint = check() {
		if f.ctx.Err() != nil {
			f.t.Fatal(complaint)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// explains waits until the group "g" has exactly these codes, joined by spaces, and its texts hold the words.
func (f fixture) explains(codes string, words ...string) {
	f.t.Helper()
	var x *lab.GroupExplanation
	f.until(func() string {
		if next, err := f.ExplainGroup(f.ctx, "g"); err == nil && f.ctx.Err() == nil {
			x = next
		}
		var got []string
		for _, r := range x.Reasons {
			got = append(got, string(r.Code))
		}
		text := fmt.Sprint(x.Reasons)
		if strings.Join(got, " ") != codes || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) }) {
			return fmt.Sprintf("got %s, want %s with %q", text, codes, words)
		}
		return ""
	})
}

func (f fixture) member(id, topic string, opts ...kgo.Opt) *kgo.Client {
	return f.client(append([]kgo.Opt{
		kgo.ClientID(id), kgo.ConsumerGroup("g"), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit(),
		kgo.HeartbeatInterval(20 * time.Millisecond), kgo.FetchMaxWait(50 * time.Millisecond),
	}, opts...)...)
}

func (f fixture) group() *lab.Group {
	f.t.Helper()
	g, err := f.Group(f.ctx, "g")
	f.must(err)
	return g
}

// lags compares the lag of the group "g", or the reason why it has none.
func (f fixture) lags(want string) {
	f.t.Helper()
	g := f.group()
	if g.Lag != nil {
		g.LagReason += fmt.Sprint(*g.Lag)
	}
	same(f.t, "the lag", g.LagReason, want)
}

// joinAndFallSilent leaves a member in the group "g" that holds nothing and never sends another request.
func (f fixture) joinAndFallSilent(id string, sessionMs int32) int16 {
	f.t.Helper()
	client := f.client(kgo.ClientID(id))
	join := &kmsg.JoinGroupRequest{
		Group: "g", InstanceID: &id, SessionTimeoutMillis: sessionMs, RebalanceTimeoutMillis: 60_000, ProtocolType: "consumer",
		Protocols: []kmsg.JoinGroupRequestProtocol{{
			Name: "range", Metadata: (&kmsg.ConsumerMemberMetadata{Topics: []string{"orders"}}).AppendTo(nil),
		}},
	}
	joined, err := join.RequestWith(f.ctx, client)
	f.must(err)
	if joined.ErrorCode == 0 {
		f.must(errorOf((&kmsg.SyncGroupRequest{
			Group: "g", Generation: joined.Generation, MemberID: joined.MemberID, InstanceID: &id,
			ProtocolType: joined.ProtocolType, Protocol: joined.Protocol,
		}).RequestWith(f.ctx, client)))
	}
	return joined.ErrorCode
}

func TestAGroupFromBeforeItsStartToItsDeletion(t *testing.T) {
	f := start(t, quickGroups(nil), "orders:2")
	f.put("orders", "a=1", "b=2", "c=3")
	f.must(f.commit("G", "orders", 0))
	f.explains("no-such-group", "no client has asked")
	f.fails(errorOf(f.Group(f.ctx, "g")), lab.ErrNotFound)

	anna := f.member("anna", "orders")
	first := f.next(anna)
	f.lags("nothing was committed in orders-0")
	f.shows("/groups", "g Stable classic 1 orders unknown")
	f.must(anna.CommitRecords(f.ctx, first))
	f.lags("2")
	f.explains("")
	f.next(anna)
	f.must(anna.CommitRecords(f.ctx, f.next(anna)))
	f.explains("caught-up")
	g := f.group()
	same(t, "the member", [3]string{g.Members[0].ClientID, g.Members[0].Host, g.Partitions[1].Member},
		[3]string{"anna", "127.0.0.1", g.Members[0].ID})
	f.fails(errorOf(f.ResetGroup(f.ctx, "g", lab.GroupReset{To: "0"})), lab.ErrConflict, g.Members[0].ID, "anna")
	f.fails(f.DeleteGroup(f.ctx, "g"), lab.ErrConflict, "anna")

	anna.Close()
	f.explains("no-members", "anna", "left")
	f.put("orders", "d=4")
	for to, want := range map[string]string{
		"earliest": "4", "latest": "0", "1": "3", "99": "0", "-1h": "4", "2001-02-03": "4", "2999-01-01T00:00:00Z": "0",
	} {
		f.must(errorOf(f.ResetGroup(f.ctx, "g", lab.GroupReset{To: to})))
		f.lags(want)
	}
	f.fails(errorOf(f.ResetGroup(f.ctx, "g", lab.GroupReset{To: "-1"})), lab.ErrInvalid, "earliest")
	f.must(errorOf(f.ResetGroup(f.ctx, "g", lab.GroupReset{To: "1"})))
	f.must(f.EmptyTopics(f.ctx))
	f.explains("no-members out-of-range", "offset 1 of orders-0", "start to 4")
	f.must(f.DeleteGroup(f.ctx, "g"))
	f.explains("no-such-group", "anna")
}

func TestLagCountsRecordsAndNotMarkersOrGaps(t *testing.T) {
	f := start(t, quickGroups(nil), "orders:1:1:cleanup.policy=compact")
	producer := f.client(kgo.TransactionalID("checkout"))
	write := func(keys ...string) {
		f.must(producer.BeginTransaction())
		for _, key := range keys {
			f.must(producer.ProduceSync(f.ctx, &kgo.Record{Topic: "orders", Key: []byte(key), Value: []byte("v")}).FirstErr())
		}
	}
	end := func(how kgo.TransactionEndTry, watermark int64) {
		f.must(producer.EndTransaction(f.ctx, how))
		for f.partition("orders").HighWatermark < watermark {
			time.Sleep(time.Millisecond)
		}
	}
	write("a", "a", "a")
	end(kgo.TryCommit, 4)
	write("b")
	end(kgo.TryAbort, 6)
	for at, want := range []string{"3", "2", "1", "0", "0", "0", "0", "the committed offset is past the end of orders-0"} {
		f.must(f.commit("g", "orders", int64(at)))
		f.lags(want)
	}
	f.must(errorOf(f.Compact(f.ctx, "orders")))
	f.must(f.commit("g", "orders", 0))
	f.lags("1")

	write("c")
	reader := f.member("careful", "orders", kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	f.must(reader.CommitRecords(f.ctx, f.next(reader)))
	f.explains("open-transaction", `"checkout"`, "careful", "probably", "offset 6")
	f.lags("1")
	same(t, "caught up before the transaction has ended", f.group().CaughtUp, false)
	end(kgo.TryAbort, 8)
	f.explains("caught-up")
}

func TestARefusedJoinIsExplainedUntilTheClientGetsIn(t *testing.T) {
	f := start(t, quickGroups(nil), "orders")
	f.joinAndFallSilent("hasty", 1000)
	f.explains("join-refused", "hasty", "INVALID_SESSION_TIMEOUT", "group.min.session.timeout.ms=6000")
	f.joinAndFallSilent("hasty", 45_000)
	f.explains("caught-up")
	f.member("picky", "orders", kgo.Balancers(kgo.RoundRobinBalancer()))
	f.explains("join-refused", "picky", `"roundrobin"`, `uses "range"`, "partition.assignment.strategy")
	f.shows("/groups/g", "join-refused")
}

func TestEvictionEndsTheWaitForALostMember(t *testing.T) {
	f := start(t, quickGroups(nil), "orders")
	f.put("orders", "a=1")
	f.joinAndFallSilent("lost", 45_000)
	heir := f.member("heir", "orders", kgo.Balancers(kgo.RangeBalancer()))
	f.explains("waiting-for-member", `"lost"`, "rejoin", "for another 4")
	f.fails(errorOf(f.EvictMember(f.ctx, "g", "nobody")), lab.ErrNotFound, "heir")
	f.must(errorOf(f.EvictMember(f.ctx, "g", "lost")))
	f.must(heir.CommitRecords(f.ctx, f.next(heir)))
	f.shows("/", "evicted a member")

	epoch := f.group().Epoch
	f.must(errorOf(f.RebalanceGroup(f.ctx, "g")))
	f.explains("caught-up")
	same(t, "the epoch", f.group().Epoch, epoch+1)
	f.member("spare", "orders", kgo.Balancers(kgo.RangeBalancer()))
	f.explains("idle-member", "spare", "more members (2)")
}

func TestAMisspeltTopicIsNamedWithTheNearOne(t *testing.T) {
	f := start(t, quickGroups(nil), "orders")
	waiting := f.member("typo", "ordres")
	f.explains("no-such-group", "typo", `"ordres" (did you mean "orders"?)`)
	waiting.Close()
	f.member("typo", "ordres", kgo.AllowAutoTopicCreation())
	f.explains("unknown-topic", "never written", `did you mean "orders"`)
	f.put("ordres", "a=1")
	f.explains("")
}

func TestAStartAtLatestIsExplainedEvenOnceItIsCommitted(t *testing.T) {
	f := start(t, quickGroups(nil), "orders")
	f.put("orders", "a=1", "b=2")
	late := f.member("late", "orders", kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
	f.explains("started-at-latest", "late", "orders-0 at offset 2", "auto.offset.reset=earliest")
	f.must(late.CommitRecords(f.ctx, &kgo.Record{Topic: "orders", Offset: 1}))
	f.lags("0")
	f.explains("started-at-latest")
	f.put("orders", "c=3")
	f.must(late.CommitRecords(f.ctx, f.next(late)))
	f.explains("caught-up")
}

func TestLagIsUnknownWithoutALeaderAndComesFromTheCurrentCoordinator(t *testing.T) {
	o := quickGroups(nil)
	o.Brokers = 3
	f := start(t, o, "orders:1:3", "single:1:1")
	f.put("orders", "a=1", "b=2")
	f.must(f.commit("g", "orders", 0))
	old := f.Node(f.group().Coordinator)
	f.must(old.Isolate(f.ctx))
	f.must(errorOf(f.ResetGroup(f.ctx, "g", lab.GroupReset{To: "1"})))
	f.lags("1")
	same(t, "the metric", f.metric("group_lag", "g"), 1)
	f.must(old.Heal(f.ctx))

	f.must(errorOf(f.ResetGroup(f.ctx, "g", lab.GroupReset{To: "earliest", Topics: []string{"single"}})))
	f.must(f.Node(f.partition("single").Leader).Kill(f.ctx))
	f.explains("no-members partition-unavailable", "single-0")
	f.lags("single-0 is unavailable: it has no leader that answers")
	if strings.Contains(f.source("/metrics", http.StatusOK), `partition="0",topic="single"`) {
		t.Error("an unknown lag has a series")
	}
}

func TestADenialNamesTheACLThatIsMissing(t *testing.T) {
	o := quickGroups(map[string]string{
		"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users": "User:root",
	})
	o.Users = map[string]string{"root": "secret", "anna": "secret"}
	f := start(t, o, "orders")
	as := func(user string) kgo.Opt { return kgo.SASL(plain.Auth{User: user, Pass: "secret"}.AsMechanism()) }
	allow := func(acl *kadm.ACLBuilder, op kadm.ACLOperation) {
		f.must(errorOf(kadm.NewClient(f.client(as("root"))).CreateACLs(f.ctx,
			acl.Allow("User:anna").ResourcePatternType(kadm.ACLPatternLiteral).Operations(op))))
	}
	allow(kadm.NewACLs().Topics("orders"), kadm.OpDescribe)
	outsider := f.member("app", "orders", as("anna"))
	f.explains("join-refused denied", "User:anna", `DESCRIBE the GROUP "g"`)
	outsider.Close()
	allow(kadm.NewACLs().Groups("g"), kadm.OpRead)
	f.member("app", "orders", as("anna"))
	f.explains("denied", `READ the TOPIC "orders"`, "kafka-acls.sh")
}

func TestTroublesAreTheRefusalsAndTheStuckGroupsAndNothingElse(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	f.put("orders", "a=1")
	f.must(f.commit("done", "orders", 1))
	same(t, "the troubles of a healthy cluster", f.Troubles(f.ctx, 0).Text, "")

	f.must(f.commit("stuck", "orders", 0))
	f.must(errorOf(f.AddFault(lab.Fault{API: "Produce", Error: "INVALID_RECORD"})))
	for range 2 {
		_ = f.send(f.once(kgo.ClientID("shop\x1b")), "orders", "b")
	}
	lines := strings.Split(strings.TrimSpace(f.Troubles(f.ctx, time.Minute).Text), "\n")
	if len(lines) != 2 || !strings.HasPrefix(lines[0], `refused: the Produce of client "shop\x1b" for orders met a fault`) ||
		!strings.HasSuffix(lines[0], "(2 times)") || !strings.HasPrefix(lines[1], `group "stuck": no-members: `) {
		t.Errorf("got %q", lines)
	}
}

func TestAnExplanationNamesWhatTheBrokerAnsweredAndTheFaultBehindIt(t *testing.T) {
	f := start(t, quickGroups(nil), "orders")
	f.put("orders", "a=1")
	f.inject(lab.Fault{API: "Fetch", Error: "KAFKA_STORAGE_ERROR"})
	reader := f.member("reader", "orders")
	f.explains("fetch-refused", `"reader"`, "KAFKA_STORAGE_ERROR", "fault 1, which refuses Fetch", "fault clear")
	same(t, "the faults in the status", len(f.Status(f.ctx).Faults), 1)
	f.lists(`"injectedBy":"fault","remedy":"Remove the fault`)
	f.ClearFaults()
	read := f.next(reader)
	f.explains("")

	f.inject(lab.Fault{API: "OffsetCommit", Error: "INVALID_COMMIT_OFFSET_SIZE"})
	f.fails(reader.CommitRecords(f.ctx, read), kerr.InvalidCommitOffsetSize)
	f.explains("commit-refused", "OffsetCommit", "from fault")
	f.ClearFaults()
	f.inject(lab.Fault{API: "Fetch", Drop: lab.DropRequest})
	f.put("orders", "b=2")
	f.explains("commit-refused fault", "drops the request of Fetch")
	f.ClearFaults()
	f.must(reader.CommitRecords(f.ctx, f.next(reader)))
	f.explains("caught-up")
}

func TestAnExplanationNamesTooSmallAnISR(t *testing.T) {
	o := quickGroups(map[string]string{"min.insync.replicas": "3"})
	o.Brokers = 3
	f := start(t, o, "orders:1:3")
	f.put("orders", "a=1")
	reader := f.member("reader", "orders")
	f.must(reader.CommitRecords(f.ctx, f.next(reader)))
	f.explains("caught-up")
	victim := slices.DeleteFunc([]int32{1, 2, 3}, func(id int32) bool {
		return id == f.partition("orders").Leader || id == f.group().Coordinator
	})[0]
	f.must(f.Node(victim).Kill(f.ctx))
	if lag, known := f.partition("orders").Lag[victim]; known {
		t.Errorf("a stopped follower has the lag %d", lag)
	}
	f.must(f.send(f.once(kgo.RequiredAcks(kgo.LeaderAck())), "orders", "held"))
	f.explains("commit-refused not-replicated", "__consumer_offsets-0", "high watermark of orders-0", "min.insync.replicas=3")
	f.must(f.Node(victim).Start(f.ctx))
	f.must(reader.CommitRecords(f.ctx, f.next(reader)))
	f.explains("caught-up")
}

func TestTroublesShowWhoWroteAndReadWhat(t *testing.T) {
	f := start(t, quickGroups(nil), "invoices", "orders")
	shop := f.client(kgo.ClientID("shop"), kgo.AllowAutoTopicCreation())
	f.must(f.send(shop, "invoice", "1"))
	f.must(f.send(shop, "orders", "1"))
	reader := f.member("billing", "orders")
	f.must(reader.CommitRecords(f.ctx, f.next(reader)))
	same(t, "the troubles", f.Troubles(f.ctx, 0).Text, `traffic: topic "invoice" was written by client "shop" and read by `+
		`no client; it was made on first use by client "shop" (did you mean "invoices"?)`+"\n"+
		`traffic: topic "orders" was written by client "shop" and read by client "billing"`+"\n")
	errors, err := f.Trace(f.ctx, lab.TraceFilter{Errors: true})
	f.must(err)
	same(t, "the errors of healthy clients", len(errors.Requests), 0)
}
