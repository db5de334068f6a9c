//go:build unix

package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

type difference struct{ path, got, want string }

var subscript = regexp.MustCompile(`\[[^\]]*\]`)

func (d difference) kind() string {
	kind := subscript.ReplaceAllString(d.path, "")
	if strings.HasSuffix(kind, "ErrorCode") || d.got == absent || d.want == absent {
		present := func(v string) string {
			if v == absent || strings.HasSuffix(kind, "ErrorCode") {
				return v
			}
			return "present"
		}
		kind += ": " + present(d.got) + " for " + present(d.want)
	}
	return kind
}

const absent = "absent"

// compare gives the first error code that differs or, if none does, the first other field.
func compare(got, want fields) (_ difference, differs bool) {
	all := maps.Clone(got)
	maps.Copy(all, want)
	var codes, rest []difference
	for _, path := range slices.Sorted(maps.Keys(all)) {
		d := difference{path, got.value(path), want.value(path)}
		switch {
		case d.got == d.want:
		case strings.Contains(path, "Configs[min.insync.replicas]") && !strings.HasSuffix(path, "Configs[min.insync.replicas].Value"):
			// Kafka writes a cluster-wide default for this one key by itself.
		case strings.HasSuffix(path, "ErrorCode"):
			codes = append(codes, d)
		default:
			rest = append(rest, d)
		}
	}
	if found := slices.Concat(codes, rest); len(found) > 0 {
		return found[0], true
	}
	return difference{}, false
}
