// Package edit works out what an edited minikafka.toml changes in a broker that has data, and applies it to the topics.
// Nothing here deletes a topic. A change that would let retention or compaction delete records is named as a loss.
package edit

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/lab"
	"github.com/minikafka/minikafka/registry/files"
)

// Settings are all that a broker takes only at its start, by the names of the flags and keys. One that is not set is
// left out, and a secret is there as its hash.
type Settings map[string]string

const secretPrefix = "sha256:"

// SettingsOf describes a start.
func SettingsOf(o *lab.Options, logLevel string) Settings {
	s := Settings{
		"version": api.Version, "brokers": strconv.Itoa(max(o.Brokers, 1)), "log-level": logLevel,
		"fixtures": absolute(o.Fixtures), "snapshot": absolute(o.Snapshot), "partitioner": o.Partitioner,
		"waive": strings.Join(o.Waive, ","), "fixture files": fileNames(o.Fixtures),
	}
	for name, on := range map[string]bool{"ephemeral": o.Ephemeral, "trace": o.Trace, "audit": o.Audit, "tls": o.TLS} {
		if on {
			s[name] = "true"
		}
	}
	if o.Chaos != nil {
		s["chaos"], s["chaos-kinds"], s["chaos-intensity"] = "random", strings.Join(o.Chaos.Kinds, ","), o.Chaos.Intensity
		s["chaos-faults"], s["chaos-test"] = strings.Join(o.Chaos.Faults, ","), o.Chaos.Test
		if o.Chaos.Seed != nil {
			s["chaos"] = fmt.Sprint(*o.Chaos.Seed)
		}
	}
	if len(o.Users) > 0 {
		s["user"] = hash(fmt.Sprintf("%q", o.Users))
	}
	for _, given := range o.Config.Given() {
		s[given.Key] = given.Value
		if given.IsSecret() {
			s[given.Key] = hash(given.Value)
		}
	}
	if o.Config.Origin(protocolsKey) == "--port" { // Moving a port spells out the default.
		delete(s, protocolsKey)
	}
	delete(s, "log.dir")
	delete(s, "log.dirs")
	if !o.Ephemeral {
		s["data"] = dataOf(o)
	}
	maps.DeleteFunc(s, func(_, value string) bool { return value == "" })
	return s
}

const protocolsKey = "listener.security.protocol.map"

func hash(secret string) string {
	return fmt.Sprintf("%s%x", secretPrefix, sha256.Sum256([]byte(secret)))
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil && path != "" {
		return whole
	}
	return path
}

// fileNames lists a folder of fixtures, since a start loads those that are new.
func fileNames(dir string) string {
	if dir == "" {
		return ""
	}
	all, _ := files.NewTree(dir).List() // The start reports a folder that cannot be read.
	var names []string
	for _, name := range all {
		stem, _ := files.SplitName(name)
		if stem != name || strings.EqualFold(filepath.Ext(name), ".jsonl") {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

func dataOf(o *lab.Options) string {
	if o.Dir != "" {
		return absolute(o.Dir)
	}
	var dirs []string
	for _, dir := range o.Config.Broker().LogDirs {
		dirs = append(dirs, absolute(dir))
	}
	return strings.Join(dirs, ",")
}

// ChangesFrom has a line for each setting that differs from the old ones.
func (s Settings) ChangesFrom(old Settings) (lines []string) {
	both := maps.Clone(s)
	maps.Copy(both, old)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		switch {
		case old[name] == s[name]:
		case strings.HasPrefix(old[name], secretPrefix), strings.HasPrefix(s[name], secretPrefix):
			lines = append(lines, name+": changed")
		default:
			lines = append(lines, fromTo(name, old[name], s[name]))
		}
	}
	return lines
}

func fromTo(name, from, to string) string {
	return fmt.Sprintf("%s: %s -> %s", name, cmp.Or(from, "not set"), cmp.Or(to, "not set"))
}
