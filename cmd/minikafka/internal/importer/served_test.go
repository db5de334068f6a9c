package importer

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

// story is a cluster of three, whose topic orders has one partition on nodes 1 and 2. Node 1 leads, and has a and b.
type story struct {
	*testing.T
	c     *lab.Cluster
	admin *kadm.Client
}

func (s story) write(values ...string) {
	for _, value := range values {
		must(s.c.Produce(s.Context(), "orders", lab.Record{Value: []byte(value)}))
	}
}

func (s story) stop(node int32) { check(s.c.Node(node).Stop(s.Context())) }

func (s story) reassign(nodes ...int32) {
	plan := kadm.AlterPartitionAssignmentsReq{"orders": {0: nodes}}
	check(must(s.admin.AlterPartitionAssignments(s.Context(), plan)).Error())
	for len(must(s.admin.ListPartitionReassignments(s.Context(), kadm.TopicsSet{"orders": {0: {}}})).Sorted()) > 0 {
		time.Sleep(time.Millisecond)
	}
}

func (s story) trim(to int64) {
	check(must(s.admin.DeleteRecords(s.Context(), kadm.Offsets{"orders": {0: {Topic: "orders", At: to}}})).Error())
}

func (s story) makeAgain() {
	check(s.c.DeleteTopic(s.Context(), "orders"))
	check(s.c.CreateTopic(s.Context(), lab.Topic{Name: "orders"}))
}

// tell leaves the cluster's folder as a story has made it.
func tell(t *testing.T, events func(story)) string {
	t.Helper()
	dir := t.TempDir()
	orders := lab.Topic{Name: "orders", Configs: map[string]string{"unclean.leader.election.enable": "true"}}
	c, client := start(t, lab.Options{Dir: dir, Brokers: 3, Topics: []lab.Topic{orders}})
	s := story{t, c, kadm.NewClient(client)}
	s.reassign(1)
	s.reassign(1, 2)
	s.write("a", "b")
	events(s)
	check(c.Close())
	return dir
}

// contents lists the records of orders, and last the offset that a new one gets.
func contents(t *testing.T, dir string) string {
	t.Helper()
	c := lab.New(t, lab.Options{Dir: dir, Logger: slog.New(slog.DiscardHandler)})
	if len(c.Topics()) == 0 {
		return "no topic"
	}
	must(c.Produce(t.Context(), "orders", lab.Record{Value: []byte("new")}))
	var records []string
	for r, err := range c.Consume(t.Context(), "orders", lab.Selection{}) {
		check(err)
		records = append(records, fmt.Sprintf("%d:%s", r.Offset, r.Value))
	}
	return strings.Join(records, " ")
}

func TestAnImportHoldsWhatItsSourceWouldServe(t *testing.T) {
	for name, c := range map[string]struct {
		events func(story)
		want   string
	}{
		"deleted": {func(s story) {
			s.stop(1)
			check(s.c.DeleteTopic(s.Context(), "orders"))
		}, "no topic"},
		"made again": {func(s story) {
			s.stop(1)
			s.makeAgain()
		}, "0:new"},
		"made again and written": {func(s story) {
			s.stop(1)
			s.stop(2)
			s.makeAgain()
			s.write("c")
		}, "0:c 1:new"},
		"emptied": {func(s story) {
			s.stop(1)
			s.write("c")
			check(s.c.EmptyTopics(s.Context()))
		}, "3:new"},
		"trimmed": {func(s story) {
			s.stop(1)
			s.trim(1)
		}, "1:b 2:new"},
		"expired": {func(s story) {
			s.stop(1)
			must(s.c.Advance(s.Context(), 30*24*time.Hour))
		}, "2:new"},
		"moved and emptied": {func(s story) {
			s.stop(1)
			s.reassign(3)
			s.trim(2)
		}, "2:new"},
		"never committed": {func(s story) {
			check(s.c.Node(2).Lag(s.Context()))
			client := must(kgo.NewClient(kgo.SeedBrokers(s.c.Addrs()...), kgo.DisableIdempotentWrite(),
				kgo.RequiredAcks(kgo.LeaderAck())))
			defer client.Close()
			check(client.ProduceSync(s.Context(), &kgo.Record{Topic: "orders", Value: []byte("lost")}).FirstErr())
			check(s.c.Node(1).Kill(s.Context()))
		}, "0:a 1:b 2:new"},
		"given up by an unclean election": {func(s story) {
			s.stop(2)
			s.write("lost")
			s.stop(1)
			check(s.c.Node(2).Start(s.Context()))
		}, "0:a 1:b 2:new"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source, dir := tell(t, c.events), t.TempDir()
			must(importInto(t.Context(), dir, source))
			equal(t, "records", contents(t, dir), c.want)
		})
	}
}

func TestAReplicaThatLostItsEndIsPassedOver(t *testing.T) {
	source, dir := tell(t, func(s story) {
		s.write("c")
		s.stop(2)
	}), t.TempDir()
	check(os.Truncate(filepath.Join(source, "node-1", "orders-0", "00000000000000000000.log"), 0))
	must(importInto(t.Context(), dir, source))
	equal(t, "records", contents(t, dir), "0:a 1:b 2:c 3:new")
}

func TestAFolderThatWasLeftOutCanBeImportedByItself(t *testing.T) {
	source := tell(t, func(s story) {
		s.stop(1)
		s.makeAgain()
	})
	folder, dir := filepath.Join(source, "node-1", "orders-0"), t.TempDir()
	warnings := must(importInto(t.Context(), t.TempDir(), source))
	equal(t, warnings, strings.Contains(warnings, folder+": its topic was deleted"), "true")
	must(importInto(t.Context(), dir, folder))
	equal(t, "records", contents(t, dir), "0:a 1:b 2:new")
}

func TestAReplicaInTheMiddleOfAMoveIsFound(t *testing.T) {
	source, dir := writeSource(t, 1), t.TempDir()
	check(os.Mkdir(filepath.Join(source, "minikafka-moved"), 0o755))
	check(os.Rename(filepath.Join(source, "orders-0"), filepath.Join(source, "minikafka-moved", "orders-0")))
	must(importInto(t.Context(), dir, source))
	values, _ := served(t, dir)
	equal(t, "records", values, "[0:first 4:committed 6:new]")
}
