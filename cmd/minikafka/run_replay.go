package main

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/minikafka/minikafka/config"
)

const hidden = "***"

// replayLine spells a run again, for a log that others may read. Where the cluster has secrets, the command's
// arguments may repeat them in any form, so those are left out.
func replayLine(flags, command []string, logsIn bool) string {
	shown := mapFlag(mapFlag(flags, "--user", hidePassword), "--override", hideSecretValue)
	hasSecrets := logsIn || !slices.Equal(shown, flags)
	if hasSecrets && len(command) > 1 {
		command = []string{command[0], hidden}
	}
	return shellescape.QuoteCommand(slices.Concat(shown, command))
}

// withSeed puts the seed that was drawn in place of "random".
func withSeed(flags []string, seed int64) []string {
	return mapFlag(flags, "--chaos", func(string) string { return fmt.Sprint(seed) })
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
