package lab_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/minikafka/minikafka/lab"
)

func fixedSchema(i int) lab.SchemaSource {
	return lab.SchemaSource{Text: fmt.Sprintf(`{"type":"fixed","name":"F","size":%d}`, i)}
}

func (f fixture) registers(i int, wantID int32) {
	f.t.Helper()
	s, err := f.RegisterSchema(f.ctx, fmt.Sprint("s", i), fixedSchema(i))
	f.must(err)
	same(f.t, "the id", s.ID, wantID)
}

func (f fixture) hasSubjects(want string) {
	f.t.Helper()
	subjects, err := f.Subjects(f.ctx)
	f.must(err)
	got := ""
	for _, s := range subjects {
		got += fmt.Sprintf("%s=%d ", s.Name, s.ID)
	}
	same(f.t, "the subjects", got, want)
}

func TestFranzGoUsesTheRegistryWithALoginAndTLS(t *testing.T) {
	f := start(t, lab.Options{SchemaRegistry: true, TLS: true, Users: map[string]string{"alice": "secret"}}, "orders")
	web := &http.Client{Transport: &http.Transport{TLSClientConfig: f.TLSConfig(), DisableKeepAlives: true}}
	connect := func(password string) *sr.Client {
		client, err := sr.NewClient(sr.URLs(f.RegistryURL()), sr.HTTPClient(web), sr.BasicAuth("alice", password))
		f.must(err)
		return client
	}
	if _, err := connect("guess").Subjects(f.ctx); err == nil {
		t.Fatal("a wrong password was taken")
	}
	client := connect("secret")
	_, err := client.CreateSchema(f.ctx, "money", sr.Schema{Schema: `{"type":"record","name":"Money","fields":[{"name":"cents","type":"int"}]}`})
	f.must(err)
	order := func(more string) sr.Schema {
		return sr.Schema{
			Schema:     `{"type":"record","name":"Order","fields":[{"name":"price","type":"Money"}` + more + `]}`,
			References: []sr.SchemaReference{{Name: "Money", Subject: "money", Version: 1}},
		}
	}
	first, err := client.CreateSchema(f.ctx, "orders-value", order(""))
	f.must(err)
	verdict, err := client.CheckCompatibility(f.ctx, "orders-value", -1, order(`,{"name":"n","type":"int"}`))
	f.must(err)
	same(t, "the verdict", verdict.Is, false)
	_, err = client.CreateSchema(f.ctx, "orders-value", order(`,{"name":"n","type":"int","default":1}`))
	f.must(err)

	var header sr.ConfluentHeader
	frame, _ := header.AppendEncode(nil, first.ID, nil)
	f.must(errorOf(f.Produce(f.ctx, "orders", lab.Record{Value: append(frame, 14)})))
	f.must(errorOf(f.ProduceWith(f.ctx, "orders", lab.ProduceOptions{Subject: "orders-value"}, lab.Record{Value: lab.Bytes(`{"price":{"cents":8}}`)})))
	got := ""
	for r, err := range f.Consume(f.ctx, "orders", lab.Selection{Decode: true}) {
		f.must(err)
		written, err := client.SchemaByID(f.ctx, int(r.ValueSchemaID))
		f.must(err)
		got += fmt.Sprintln(string(r.Value), written.References[0].Subject)
	}
	same(t, "the records", got, `{"price":{"cents":7}} money`+"\n"+`{"price":{"cents":8},"n":1} money`+"\n")
}

func TestNoIDIsGivenTwiceAfterCompactionAndARestart(t *testing.T) {
	t.Parallel()
	o := lab.Options{SchemaRegistry: true, Dir: t.TempDir()}
	f := open(t, o)
	f.registers(1, 1)
	f.registers(2, 2)
	f.must(errorOf(f.DeleteSchema(f.ctx, "s2", lab.SchemaDeletion{Permanent: true})))
	f.must(errorOf(f.Compact(f.ctx, "_schemas")))
	for range f.Consume(f.ctx, "_schemas", lab.Selection{Match: &lab.Match{Contains: `"id":2`}}) {
		t.Fatal("compaction left the schema")
	}
	f.must(f.Close())
	f = open(t, o)
	f.registers(3, 3)
	f.hasSubjects("s1=1 s3=3 ")
}

func TestSchemasOutliveTheirLeader(t *testing.T) {
	f := start(t, lab.Options{SchemaRegistry: true, Brokers: 3})
	f.registers(1, 1)
	f.must(f.Node(f.partition("_schemas").Leader).Kill(f.ctx))
	f.registers(2, 2)
	f.must(f.Reset(f.ctx))
	f.hasSubjects("s1=1 s2=2 ")
}

func TestResetsAndSnapshotsKeepSchemasUnlessAsked(t *testing.T) {
	f := start(t, lab.Options{SchemaRegistry: true})
	f.registers(1, 1)
	var archive bytes.Buffer
	f.must(f.SaveSnapshot(f.ctx, &archive))
	path := filepath.Join(t.TempDir(), "state.tar")
	f.must(os.WriteFile(path, archive.Bytes(), 0o600))
	f.must(f.EmptyTopics(f.ctx))
	f.hasSubjects("s1=1 ")
	f.must(f.ResetWith(f.ctx, lab.ResetOptions{KeepTopics: true, Schemas: true}))
	f.registers(2, 1) // The topic now ends where the archive's does.
	f.must(f.LoadSnapshot(f.ctx, &archive))
	f.hasSubjects("s1=1 ")

	f = open(t, lab.Options{SchemaRegistry: true, Snapshot: path})
	f.registers(3, 2)
	f.must(f.Reset(f.ctx))
	f.hasSubjects("s1=1 s3=2 ")
	f.must(f.ResetWith(f.ctx, lab.ResetOptions{Schemas: true}))
	f.hasSubjects("s1=1 ")
}

func TestATopicThatWouldLoseSchemasIsRefused(t *testing.T) {
	f := start(t, lab.Options{SchemaRegistry: true}, "_schemas")
	if _, err := f.RegisterSchema(f.ctx, "s", fixedSchema(1)); !bytes.Contains(fmt.Append(nil, err), []byte("cleanup.policy=compact")) {
		t.Error(err)
	}
}

// BenchmarkRegistry times a lookup, and a restart up to its first answer.
func BenchmarkRegistry(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		ctx, o := context.Background(), lab.Options{SchemaRegistry: true, Dir: b.TempDir()}
		must := func(_ any, err error) {
			if err != nil {
				b.Fatal(err)
			}
		}
		c, err := lab.Start(ctx, o)
		must(c, err)
		for i := range count {
			must(c.RegisterSchema(ctx, fmt.Sprint("s", i), fixedSchema(i)))
		}
		b.Run(fmt.Sprint("lookup/", count), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				must(c.RegisterSchema(ctx, fmt.Sprint("s", i%count), fixedSchema(i%count)))
			}
		})
		must(c, c.Close())
		b.Run(fmt.Sprint("restart/", count), func(b *testing.B) {
			for b.Loop() {
				c, err := lab.Start(ctx, o)
				must(c, err)
				must(c.Schema(ctx, "s0", 0))
				must(c, c.Close())
			}
		})
	}
}
