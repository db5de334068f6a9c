package main

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/minikafka/minikafka/config"
)

const hidden = "***"

// replayLine spells a run again, for a log that others may read. Where the cluster has secrets, the command's
// arguments may repeat them in any form, so those are left out.
func replayLine(flags, command []string, logsIn bool) string {
	shown := hideSecrets(flags)
	hasSecrets := logsIn || !slices.Equal(shown, flags)
	if hasSecrets && len(command) > 1 {
		command = []string{command[0], hidden}
	}
	return shellescape.QuoteCommand(slices.Concat([]string{"minikafka", "run"}, shown, []string{"--"}, command))
}

// withoutChaos leaves the flags that describe the cluster.
func withoutChaos(flags []string) (others []string) {
	for i := 0; i < len(flags); i++ {
		name, _, joined := strings.Cut(flags[i], "=")
		switch {
		case name == "--" || name == "--shrink":
		case !strings.HasPrefix(name, "--chaos") && name != "--max-time":
			others = append(others, flags[i])
		case !joined:
			i++ // Its value.
		}
	}
	return others
}

func hideSecrets(flags []string) []string {
	return mapFlag(mapFlag(flags, "--user", hidePassword), "--override", hideSecretValue)
}

func hidePassword(user string) string {
	name, _, _ := strings.Cut(user, ":")
	return name + ":" + hidden
}

func hideSecretValue(override string) string {
	key, _, _ := strings.Cut(override, "=")
	if config.MayBeSecret(key) {
		return key + "=" + hidden
	}
	return override
}

// mapFlag replaces each value of one flag, be it written as --flag VALUE or as --flag=VALUE.
func mapFlag(flags []string, flag string, replace func(value string) string) []string {
	mapped := slices.Clone(flags)
	for i, arg := range flags {
		if value, joined := strings.CutPrefix(arg, flag+"="); joined {
			mapped[i] = flag + "=" + replace(value)
		} else if i > 0 && flags[i-1] == flag {
			mapped[i] = replace(arg)
		}
	}
	return mapped
}
