package registry_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func fixedSchema(i int) lab.SchemaSource {
	return lab.SchemaSource{Text: fmt.Sprintf(`{"type":"fixed","name":"F","size":%d}`, i)}
}

func registers(f labtest.Fixture, i int, wantID int32) {
	f.T.Helper()
	s, err := f.RegisterSchema(f.Ctx, fmt.Sprint("s", i), fixedSchema(i))
	f.Must(err)
	labtest.Same(f.T, "the id", s.ID, wantID)
}

func hasSubjects(f labtest.Fixture, want string) {
	f.T.Helper()
	subjects, err := f.Subjects(f.Ctx)
	f.Must(err)
	got := ""
	for _, s := range subjects {
		got += fmt.Sprintf("%s=%d ", s.Name, s.ID)
	}
	labtest.Same(f.T, "the subjects", got, want)
}

func TestFranzGoUsesTheRegistryWithALoginAndTLS(t *testing.T) {
	f := labtest.Start(t, lab.Options{SchemaRegistry: true, TLS: true, Users: map[string]string{"alice": "secret"}}, "orders")
	web := &http.Client{Transport: &http.Transport{TLSClientConfig: f.TLSConfig(), DisableKeepAlives: true}}
	connect := func(password string) *sr.Client {
		client, err := sr.NewClient(sr.URLs(f.RegistryURL()), sr.HTTPClient(web), sr.BasicAuth("alice", password))
		f.Must(err)
		return client
	}
	if _, err := connect("guess").Subjects(f.Ctx); err == nil {
		t.Fatal("a wrong password was taken")
	}
	client := connect("secret")
	_, err := client.CreateSchema(f.Ctx, "money", sr.Schema{Schema: `{"type":"record","name":"Money","fields":[{"name":"cents","type":"int"}]}`})
	f.Must(err)
	order := func(more string) sr.Schema {
		return sr.Schema{
			Schema:     `{"type":"record","name":"Order","fields":[{"name":"price","type":"Money"}` + more + `]}`,
			References: []sr.SchemaReference{{Name: "Money", Subject: "money", Version: 1}},
		}
	}
	first, err := client.CreateSchema(f.Ctx, "orders-value", order(""))
	f.Must(err)
	verdict, err := client.CheckCompatibility(f.Ctx, "orders-value", -1, order(`,{"name":"n","type":"int"}`))
	f.Must(err)
	labtest.Same(t, "the verdict", verdict.Is, false)
	_, err = client.CreateSchema(f.Ctx, "orders-value", order(`,{"name":"n","type":"int","default":1}`))
	f.Must(err)

	var header sr.ConfluentHeader
	frame, _ := header.AppendEncode(nil, first.ID, nil)
	f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", lab.Record{Value: append(frame, 14)})))
	f.Must(labtest.ErrorOf(f.ProduceWith(f.Ctx, "orders", lab.ProduceOptions{Subject: "orders-value"}, lab.Record{Value: lab.Bytes(`{"price":{"cents":8}}`)})))
	got := ""
	for r, err := range f.Consume(f.Ctx, "orders", lab.Selection{Decode: true}) {
		f.Must(err)
		written, err := client.SchemaByID(f.Ctx, int(r.ValueSchemaID))
		f.Must(err)
		got += fmt.Sprintln(string(r.Value), written.References[0].Subject)
	}
	labtest.Same(t, "the records", got, `{"price":{"cents":7}} money`+"\n"+`{"price":{"cents":8},"n":1} money`+"\n")
}

func TestNoIDIsGivenTwiceAfterCompactionAndARestart(t *testing.T) {
	t.Parallel()
	o := lab.Options{SchemaRegistry: true, Dir: t.TempDir()}
	f := labtest.Open(t, o)
	registers(f, 1, 1)
	registers(f, 2, 2)
	f.Must(labtest.ErrorOf(f.DeleteSchema(f.Ctx, "s2", lab.SchemaDeletion{Permanent: true})))
	f.Must(labtest.ErrorOf(f.Compact(f.Ctx, "_schemas")))
	for range f.Consume(f.Ctx, "_schemas", lab.Selection{Match: &lab.Match{Contains: `"id":2`}}) {
		t.Fatal("compaction left the schema")
	}
	f.Must(f.Close())
	f = labtest.Open(t, o)
	registers(f, 3, 3)
	hasSubjects(f, "s1=1 s3=3 ")
}

func TestSchemasOutliveTheirLeader(t *testing.T) {
	f := labtest.Start(t, lab.Options{SchemaRegistry: true, Brokers: 3})
	registers(f, 1, 1)
	f.Must(f.Node(f.Partition("_schemas").Leader).Kill(f.Ctx))
	registers(f, 2, 2)
	f.Must(f.Reset(f.Ctx))
	hasSubjects(f, "s1=1 s2=2 ")
}

func TestResetsAndSnapshotsKeepSchemasUnlessAsked(t *testing.T) {
	f := labtest.Start(t, lab.Options{SchemaRegistry: true})
	registers(f, 1, 1)
	var archive bytes.Buffer
	f.Must(f.SaveSnapshot(f.Ctx, &archive))
	path := filepath.Join(t.TempDir(), "state.tar")
	f.Must(os.WriteFile(path, archive.Bytes(), 0o600))
	f.Must(f.EmptyTopics(f.Ctx))
	hasSubjects(f, "s1=1 ")
	f.Must(f.ResetWith(f.Ctx, lab.ResetOptions{KeepTopics: true, Schemas: true}))
	registers(f, 2, 1) // The topic now ends where the archive's does.
	f.Must(f.LoadSnapshot(f.Ctx, &archive))
	hasSubjects(f, "s1=1 ")

	f = labtest.Open(t, lab.Options{SchemaRegistry: true, Snapshot: path})
	registers(f, 3, 2)
	f.Must(f.Reset(f.Ctx))
	hasSubjects(f, "s1=1 s3=2 ")
	f.Must(f.ResetWith(f.Ctx, lab.ResetOptions{Schemas: true}))
	hasSubjects(f, "s1=1 ")
}

func TestATopicThatWouldLoseSchemasIsRefused(t *testing.T) {
	f := labtest.Start(t, lab.Options{SchemaRegistry: true}, "_schemas")
	if _, err := f.RegisterSchema(f.Ctx, "s", fixedSchema(1)); !bytes.Contains(fmt.Append(nil, err), []byte("cleanup.policy=compact")) {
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
