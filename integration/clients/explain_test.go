//go:build unix && long

package clients

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

// Each consumer reads the topic of its group's name from the beginning, with default settings, until it is killed.
// All run at once, since each must be watched for longer than any rule's patience.
func TestAHealthyGroupGetsNoFalseAlarm(t *testing.T) {
	out, err := exec.Command("./install").Output()
	kit.Must(t, err)
	home := strings.TrimSpace(string(out))
	c := lab.New(t, lab.Options{Brokers: 3})
	fill := strings.NewReplacer("BOOTSTRAP", c.Addrs()[0], "HOME", home, "KAFKA", os.Getenv("KAFKA_HOME"))
	const console = "KAFKA/bin/kafka-console-consumer.sh --bootstrap-server BOOTSTRAP --topic NAME --group NAME --from-beginning"
	var groups []string
	for name, command := range map[string]string{
		"java":           console,
		"java-848":       console + " --command-property group.protocol=consumer",
		"kcat":           "kcat -b BOOTSTRAP -X auto.offset.reset=earliest -G NAME NAME",
		"librdkafka-848": "HOME/venv/bin/python testdata/follow.py BOOTSTRAP NAME",
		"kafkajs":        "node testdata/follow.js BOOTSTRAP NAME",
		"franz":          "", "franz-848": "",
	} {
		groups = append(groups, name)
		kit.Must(t, c.CreateTopic(t.Context(), lab.Topic{Name: name, Partitions: 3, ReplicationFactor: 3}))
		_, err := c.Produce(t.Context(), name, lab.Record{Value: lab.Bytes("before")})
		kit.Must(t, err)
		if command == "" {
			followWithFranz(t, c, name)
			continue
		}
		args := strings.Fields(fill.Replace(strings.ReplaceAll(command, "NAME", name)))
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Env, cmd.SysProcAttr = append(os.Environ(), "NODE_PATH="+home+"/node_modules"), cluster.DieWithParent()
		kit.Must(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() }) // It has been killed.
	}
	w := watcher{t, c, groups}
	w.untilCaughtUp(lab.ReasonNoSuchGroup, lab.ReasonNoMembers, lab.ReasonWaitingForMember)
	w.during(13*time.Second, func() {})
	w.during(13*time.Second, func() {
		for _, name := range groups {
			_, err := c.Produce(t.Context(), name, lab.Record{Value: lab.Bytes("more")})
			kit.Must(t, err)
		}
	})
	for _, name := range groups {
		_, err := c.RebalanceGroup(t.Context(), name)
		kit.Must(t, err)
	}
	w.untilCaughtUp(lab.ReasonWaitingForMember)
	for _, client := range c.Clients(t.Context()).Clients {
		kit.Equal(t, "the problems of "+client.ClientID, fmt.Sprint(client.Problems), "[]")
	}
}

func followWithFranz(t *testing.T, c *lab.Cluster, name string) {
	t.Helper()
	opts := []kgo.Opt{kgo.SeedBrokers(c.Addrs()...), kgo.ConsumerGroup(name), kgo.ConsumeTopics(name)}
	if strings.HasSuffix(name, "848") {
		//nolint:revive,staticcheck // franz-go looks for a string.
		opts = append(opts, kgo.WithContext(context.WithValue(t.Context(), "opt_in_kafka_next_gen_balancer_beta", true)))
	}
	client, err := kgo.NewClient(opts...)
	kit.Must(t, err)
	t.Cleanup(client.Close)
	go func() {
		for t.Context().Err() == nil {
			client.PollFetches(t.Context())
		}
	}()
}

type watcher struct {
	t      *testing.T
	c      *lab.Cluster
	groups []string
}

// look fails on a reason that is not allowed, and returns a group that has not caught up, if there is one.
func (w watcher) look(allowed ...lab.ReasonCode) (behind string) {
	time.Sleep(100 * time.Millisecond)
	for _, name := range w.groups {
		x, err := w.c.ExplainGroup(w.t.Context(), name)
		kit.Must(w.t, err)
		if len(x.Reasons) == 1 && x.Reasons[0].Code == lab.ReasonCaughtUp {
			g, err := w.c.Group(w.t.Context(), name)
			kit.Must(w.t, err)
			kit.Equal(w.t, name+" speaks the consumer protocol", g.Type == "consumer", strings.HasSuffix(name, "848"))
			continue
		}
		behind = name
		for _, r := range x.Reasons {
			if !slices.Contains(allowed, r.Code) {
				w.t.Fatalf("group %s got %s: %s", name, r.Code, r.Text)
			}
		}
	}
	return behind
}

func (w watcher) untilCaughtUp(allowed ...lab.ReasonCode) {
	deadline := time.Now().Add(2 * time.Minute)
	for behind := w.look(allowed...); behind != ""; behind = w.look(allowed...) {
		if time.Now().After(deadline) {
			w.t.Fatalf("group %s never caught up", behind)
		}
	}
}

func (w watcher) during(d time.Duration, act func()) {
	for end := time.Now().Add(d); time.Now().Before(end); w.look() {
		act()
	}
}
