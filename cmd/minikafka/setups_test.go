//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestRunTakesTheImagesTopicsAndLeavesTheApplicationItsVariables(t *testing.T) {
	s := newSandbox(t)
	s.env = append(s.env, "KAFKA_CREATE_TOPICS=orders:3:2, prices:1:1:compact", "KAFKA_COMPRESSION_TYPE=none")
	out := s.launch("run -- sh -c", "echo $KAFKA_COMPRESSION_TYPE; minikafka topic list; minikafka config prices").ends(0)
	s.has(strings.Join(strings.Fields(out), " "), "none ", "orders 3 1", "cleanup.policy compact", "compression.type producer")
}

func TestRunUnderNohupLeavesItsCommandDeafToHangups(t *testing.T) {
	s := newSandbox(t)
	s.has(s.launch("run -- nohup minikafka run -- sh -c", "kill -HUP $PPID $$; echo alive").ends(0), "alive")
}

func TestTheReadyLineGivesOnlyATokenThatWasMadeUp(t *testing.T) {
	s := newSandbox(t)
	readyLine := func() string {
		line, err := s.launch("--user a:b --ephemeral --port 0 --http 127.0.0.1:0").stdout.ReadString('\n')
		s.must(err)
		return line
	}
	fields := map[string]string{}
	for field := range strings.FieldsSeq(readyLine()) {
		name, value, _ := strings.Cut(field, "=")
		fields[name] = value
	}
	s.env = append(s.env, "MINIKAFKA_HTTP_TOKEN="+fields["token"])
	s.has(s.launch("status --http "+fields["http"]).ends(0), "is the controller")
	if line := readyLine(); strings.Contains(line, fields["token"]) {
		t.Errorf("the user's own token is in %s", line)
	}
}
