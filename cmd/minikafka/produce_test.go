//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestProduceMakesAMissingTopicWhereTheBrokerWould(t *testing.T) {
	s := newSandbox(t)
	p := s.launch("run -- sh -c", `minikafka produce unused </dev/null && printf 'a\t1\rb\t2\r\n' |
		minikafka produce orders --key-separator '\t' && minikafka topic list && minikafka consume orders`)
	if out := p.ends(0); !strings.HasSuffix(out, "\n1\n2\n") || strings.Contains(out, "unused") {
		t.Error(out)
	}
	s.has(p.stderr.String(), "made the topic orders")

	p = s.launch("run --override auto.create.topics.enable=false -- minikafka produce orders --count 1")
	p.ends(1)
	s.has(p.stderr.String(), `there is no topic "orders"`)
}
