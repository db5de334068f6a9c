package activity

import (
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
)

var origin = Origin{Node: 1, Host: "10.0.0.1", Logger: slog.New(slog.DiscardHandler)}

func exchange(c *Conn, clientID string, req kmsg.Request, reply kmsg.Response) {
	image := &metadata.Image{}
	c.Begin(clientID, req, image, time.Now())
	c.End(&Exchange{
		ClientID: clientID, Key: kmsg.Key(req.Key()), Request: req, Reply: reply, Image: image, EndedAt: time.Now(),
	})
}

func heartbeat(c *Conn, clientID string, code int16) {
	exchange(c, clientID, &kmsg.HeartbeatRequest{Group: "g"}, &kmsg.HeartbeatResponse{ErrorCode: code})
}

// fillIn gives each list an element, all bytes a secret and each error code a value. It counts the codes.
func fillIn(v reflect.Value, name string) (codes int) {
	switch {
	case !v.CanSet():
	case name == "ErrorCode":
		v.SetInt(int64(kerr.PolicyViolation.Code))
		return 1
	case v.Type() == reflect.TypeFor[[]byte]():
		v.SetBytes([]byte("secret"))
	case v.Kind() == reflect.String && name == "Value":
		v.SetString("secret")
	case v.Kind() == reflect.Pointer && name == "Value":
		v.Set(reflect.New(v.Type().Elem()))
		return fillIn(v.Elem(), name)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		return fillIn(v.Index(0), name)
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			codes += fillIn(value, field.Name)
		}
	}
	return codes
}

func TestTheErrorOfEveryAPIIsFoundAndNoContentsAreKept(t *testing.T) {
	for key := range int16(kmsg.MaxKey + 1) {
		req, reply := kmsg.RequestForKey(key), kmsg.ResponseForKey(key)
		if req == nil {
			continue
		}
		fillIn(reflect.ValueOf(req).Elem(), "")
		codes := fillIn(reflect.ValueOf(reply).Elem(), "")
		var r Recorder
		exchange(r.NewConn(origin), "app", req, reply)
		entries := r.Entries(Query{OnlyErrors: true}).Entries
		if codes > 0 && (len(entries) != 1 || entries[0].Error != "POLICY_VIOLATION") {
			t.Errorf("%s left %d entries, or another error", kmsg.NameForKey(key), len(entries))
		} else if codes > 0 && strings.Contains(fmt.Sprintf("%s", []any{*entries[0], r.Snapshot(nil)}), "secret") {
			t.Errorf("%s left its contents in %+v", kmsg.NameForKey(key), entries[0])
		}
	}
}

func TestSuccessesAreKeptOnlyForAFollowerAndNeverPushRefusalsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r Recorder
		c := r.NewConn(origin)
		kept := func(want int) {
			t.Helper()
			if got := len(r.Entries(Query{}).Entries); got != want {
				t.Fatalf("%d entries are kept, want %d", got, want)
			}
		}
		heartbeat(c, "app", 0)
		kept(0)
		r.FollowFor(time.Second)
		heartbeat(c, "app", 0)
		time.Sleep(2 * time.Second)
		heartbeat(c, "app", 0)
		kept(1)
		place := r.Entries(Query{}).Next
		for range KeptRefusals + 1 {
			heartbeat(c, "app", kerr.UnknownMemberID.Code)
		}
		stop := r.Follow()
		for range KeptRequests + 1 {
			heartbeat(c, "app", 0)
		}
		stop()
		kept(KeptRefusals + KeptRequests)
		page := r.Entries(Query{After: place})
		if next := r.Entries(Query{After: page.Next}); !page.Missed || next.Missed || len(next.Entries) > 0 {
			t.Errorf("a slow follower is told %v, and then %+v", page.Missed, next)
		}
	})
}

func TestWhatIsKeptOfClientsIsBounded(t *testing.T) {
	var r Recorder
	visit := func(clientID string, code int16) {
		c := r.NewConn(origin)
		heartbeat(c, clientID, code)
		c.Close("", nil)
	}
	for i := range 2 * maxGoneClients {
		visit(fmt.Sprint(i, strings.Repeat("x", 30_000)), 0)
	}
	visit("busy", kerr.GroupAuthorizationFailed.Code)
	for range 100 {
		visit("busy", 0)
	}
	connections, refusals := r.Snapshot(nil).Connections, 0
	for _, c := range connections {
		refusals += len(c.Refusals)
		if len(c.ClientID) > maxNameBytes+len("…") {
			t.Fatalf("a client id of %d bytes is kept", len(c.ClientID))
		}
	}
	if len(connections) != maxGoneClients-1+maxClosedPerClient || refusals != 1 {
		t.Errorf("%d connections are kept, with %d refusals", len(connections), refusals)
	}
}

func TestAPartitionInAFetchSessionIsReadUntilItIsDropped(t *testing.T) {
	image := &metadata.Image{Topics: map[string]*metadata.Topic{"t": {Name: "t", Partitions: make([]metadata.Partition, 2)}}}
	var r Recorder
	c, began := r.NewConn(origin), time.Now()
	for i, req := range []*kmsg.FetchRequest{
		{Topics: []kmsg.FetchRequestTopic{{Topic: "t", Partitions: []kmsg.FetchRequestTopicPartition{{}, {Partition: 1}}}}},
		{SessionEpoch: 1, ForgottenTopics: []kmsg.FetchRequestForgottenTopic{{Topic: "t", Partitions: []int32{1}}}},
		{SessionEpoch: 2},
	} {
		c.Begin("app", req, image, began.Add(time.Duration(i)*time.Minute))
	}
	reads := r.Snapshot([]string{"t"}).Connections[0].Reads
	for _, read := range reads {
		if got := read.LastAt.Sub(began); len(reads) != 2 || got != time.Duration(2-read.Partition)*time.Minute {
			t.Errorf("partition %d was last read after %v", read.Partition, got)
		}
	}
}

func TestAReaderThatMovesOnIsNoLongerOutOfRange(t *testing.T) {
	image := &metadata.Image{Topics: map[string]*metadata.Topic{"t": {Name: "t", Partitions: make([]metadata.Partition, 1)}}}
	var r Recorder
	c := r.NewConn(origin)
	ask := func(offset int64) (outOfRange bool) {
		asked := []kmsg.FetchRequestTopicPartition{{FetchOffset: offset}}
		c.Begin("app", &kmsg.FetchRequest{Topics: []kmsg.FetchRequestTopic{{Topic: "t", Partitions: asked}}}, image, time.Now())
		return r.Snapshot([]string{"t"}).Connections[0].Reads[0].OutOfRange
	}
	ask(7)
	c.noteFetched(&Exchange{Fetched: []Fetched{{Topic: "t", ErrorCode: kerr.OffsetOutOfRange.Code}}})
	if again, moved := ask(7), ask(0); !again || moved {
		t.Errorf("out of range at the same offset: %v, and at another: %v", again, moved)
	}
}

func TestAPauseEndsARunOfRefusals(t *testing.T) {
	var r Recorder
	c, began := r.NewConn(origin), time.Now()
	for _, seconds := range []int{0, 1, 60, 62} {
		c.noteRefusal(Refusal{API: "Fetch", Error: "NOT_LEADER_OR_FOLLOWER", At: began.Add(time.Duration(seconds) * time.Second)})
	}
	if got := c.seen.Refusals; len(got) != 1 || got[0].Count != 2 || got[0].At.Sub(got[0].Since) != 2*time.Second {
		t.Errorf("got %+v", got)
	}
}
