package main

import (
	"strings"
	"testing"
)

func TestTheReplayHasNoSecretAndNoneOfTheChaosThatWasTyped(t *testing.T) {
	for _, c := range []struct {
		flags, command string
		logsIn         bool
		want           string
	}{
		{"--chaos random --", "app --chaos random", false, "-- app --chaos random"},
		{"--chaos=1..9 --shrink --audit --max-time 1m --chaos-kinds delay", "app", false, "--audit -- app"},
		{"--override num.partitions=3", "app -v", false, "--override num.partitions=3 -- app -v"},
		{"--user a:b:c --user=d:e", "app", true, "--user 'a:***' '--user=d:***' -- app"},
		{"--override=ssl.key.password=a=b", "app a=b", false, "'--override=ssl.key.password=***' -- app '***'"},
		{"--override pasword=a", "app", false, "--override 'pasword=***' -- app"},
		{
			"--override listener.name.IN.plain.sasl.jaas.config=a", "app", true,
			"--override 'listener.name.IN.plain.sasl.jaas.config=***' -- app",
		},
		{"--config sasl.properties", "kcat -X sasl.password=a", true, "--config sasl.properties -- kcat '***'"},
	} {
		if got := replayLine(withoutChaos(strings.Fields(c.flags)), strings.Fields(c.command), c.logsIn); got != "minikafka run "+c.want {
			t.Errorf("%s %s: got %s", c.flags, c.command, got)
		}
	}
}
