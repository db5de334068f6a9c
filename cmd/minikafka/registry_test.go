//go:build unix

package main

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"golang.org/x/sync/errgroup"
)

func (p *process) register(size int) (int, error) {
	client, err := sr.NewClient(sr.URLs(p.registry))
	if err != nil {
		return 0, err
	}
	text := fmt.Sprintf(`{"type":"fixed","name":"F","size":%d}`, size)
	stored, err := client.CreateSchema(p.ctx, fmt.Sprint("s", size), sr.Schema{Schema: text})
	return stored.ID, err
}

func TestRunGivesTheRegistryAFreePort(t *testing.T) {
	s := newSandbox(t)
	_, taken := s.listen()
	flag := fmt.Sprint("--schema-registry=127.0.0.1:", taken)
	s.has(s.launch("run "+flag+" -- sh -c", "echo $SCHEMA_REGISTRY_URL").ends(0), "http://127.0.0.1:")
	s.refuses("--ephemeral --port 0 --http off "+flag, "the schema registry cannot listen")
}

func TestRegistriesInSeveralProcessesAgreeAndSurviveAKill(t *testing.T) {
	s := newSandbox(t)
	port := freePorts(1)
	launch := func(id int) *process {
		roles, listeners := "broker", "PLAINTEXT://127.0.0.1:0"
		if id == 1 {
			roles, listeners = "broker,controller", fmt.Sprint(listeners, ",CONTROLLER://127.0.0.1:", port)
		}
		name := fmt.Sprint(id, ".properties")
		s.write(name, fmt.Sprintf("node.id=%d\nprocess.roles=%s\nlisteners=%s\nlog.dirs=data%[1]d\n"+
			"controller.listener.names=CONTROLLER\ncontroller.quorum.voters=1@127.0.0.1:%[4]d\n", id, roles, listeners, port))
		return s.launch(name + " --schema-registry" + freeHTTP)
	}
	nodes := []*process{launch(1).ready(), launch(2).ready(), launch(3).ready()}
	const each = 10
	var ids [3][2 * each]int
	var all errgroup.Group
	for n, node := range nodes {
		for i := range each {
			all.Go(func() (err error) { ids[n][i], err = node.register(i); return err })
			all.Go(func() (err error) { ids[n][each+i], err = node.register(100*(n+1) + i); return err })
		}
	}
	s.must(all.Wait())
	distinct := map[int]bool{}
	for n := range nodes {
		for _, id := range ids[n] {
			distinct[id] = true
		}
	}
	shared := func(n int) [each]int { return [each]int(ids[n][:each]) }
	if len(distinct) != 4*each || shared(0) != shared(1) || shared(0) != shared(2) {
		t.Fatalf("the ids are %v", ids)
	}
	if records := nodes[1].call("consume _schemas"); strings.Count(records, "\n") != 4*each {
		t.Errorf("the topic holds:\n%s", records)
	}

	alone := s.serve("--port 0 --data alone --schema-registry")
	_, err := alone.register(1)
	s.must(err)
	_, _ = alone.cmd.Process.Kill(), alone.cmd.Wait()
	if id, err := s.serve("--port 0 --data alone --schema-registry").register(2); id != 2 {
		t.Errorf("after kill -9, the second schema has the id %d: %v", id, err)
	}
}

func TestTheRegistrysVariablesAreHonouredOrNamed(t *testing.T) {
	s := newSandbox(t)
	address := fmt.Sprint("http://127.0.0.1:", freePorts(1))
	s.env = append(s.env, "SCHEMA_REGISTRY_SCHEMA_COMPATIBILITY_LEVEL=none", "SCHEMA_REGISTRY_LISTENERS="+address,
		"SCHEMA_REGISTRY_ACCESS_CONTROL_ALLOW_ORIGIN='*'", "SCHEMA_REGISTRY_HOST_NAME=registry",
		"SCHEMA_REGISTRY_EXPORTER_MAX_EXPORTERS=1", "SCHEMA_REGISTRY_URL="+address)
	p := s.serve("--ephemeral --port 0 --schema-registry")
	s.same("the registry", p.registry, address)
	client, err := sr.NewClient(sr.URLs(address), sr.PreReq(func(req *http.Request) error {
		req.Header.Set("Origin", "http://localhost:8000")
		return nil
	}))
	s.must(err)
	for _, text := range []string{`"int"`, `"string"`} { // BACKWARD would refuse the second.
		_, err := client.CreateSchema(s.ctx, "s", sr.Schema{Schema: text})
		s.must(err)
	}
	p.stop(os.Interrupt)
	named := regexp.MustCompile(`SCHEMA_REGISTRY_\w+`).FindAllString(p.stderr.String(), -1)
	s.same("what is named", fmt.Sprint(named), "[SCHEMA_REGISTRY_EXPORTER_MAX_EXPORTERS SCHEMA_REGISTRY_HOST_NAME]")

	p = s.serve("--ephemeral --port 0")
	p.stop(os.Interrupt)
	s.has(p.stderr.String(), "COMPATIBILITY_LEVEL: not honoured; the schema registry is off")
	s.env = append(s.env, "SCHEMA_REGISTRY_SCHEMA_COMPATIBILITY_LEVEL=strict")
	s.refuses("--ephemeral --port 0 --http off --schema-registry", "SCHEMA_REGISTRY_SCHEMA_COMPATIBILITY_LEVEL", "FULL")
}
