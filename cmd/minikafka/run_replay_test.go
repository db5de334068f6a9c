package main

import (
	"strings"
	"testing"
)

func TestTheReplayHasTheSeedThatWasDrawnAndNoSecret(t *testing.T) {
	for _, c := range []struct {
		flags, command string
		logsIn         bool
		want           string
	}{
		{"--chaos random --", "app --chaos random", false, "--chaos 7 -- app --chaos random"},
		{"--chaos=random", "app", false, "--chaos=7 app"},
		{"--override num.partitions=3", "app -v", false, "--override num.partitions=3 app -v"},
		{"--user a:b:c --user=d:e", "app", true, "--user 'a:***' '--user=d:***' app"},
		{"--override=ssl.key.password=a=b", "app a=b", false, "'--override=ssl.key.password=***' app '***'"},
		{"--override pasword=a", "app", false, "--override 'pasword=***' app"},
		{
			"--override listener.name.IN.plain.sasl.jaas.config=a", "app", true,
			"--override 'listener.name.IN.plain.sasl.jaas.config=***' app",
		},
		{"--config sasl.properties", "kcat -X sasl.password=a", true, "--config sasl.properties kcat '***'"},
	} {
		if got := replayLine(withSeed(strings.Fields(c.flags), 7), strings.Fields(c.command), c.logsIn); got != c.want {
			t.Errorf("%s %s: got %s", c.flags, c.command, got)
		}
	}
}
