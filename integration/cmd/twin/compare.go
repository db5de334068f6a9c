//go:build unix

package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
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

// deliberate picks the differences that docs/reference/differences.md gives a reason for.
func (d difference) deliberate(api kmsg.Key, asked fields, s *side) bool {
	if api == kmsg.ListOffsets && s.trimmed && strings.Contains(asked.String(), "Timestamp=-3") {
		return !strings.HasSuffix(d.path, "ErrorCode")
	}
	if d.path == abortedFirst {
		return d.got == absent
	}
	if !strings.HasSuffix(d.path, "ErrorCode") {
		return strings.Contains(d.path, ".AbortedTransactions[") && d.got == absent && strings.Contains(asked.String(), "MaxBytes=1 ")
	}
	if api == kmsg.ShareAcknowledge {
		return d.got == "INVALID_REQUEST" && d.want == "INVALID_RECORD_STATE"
	}
	fenced := d.got == "PRODUCER_FENCED" || d.got == "INVALID_PRODUCER_EPOCH"
	return api == kmsg.InitProducerID && fenced && d.want == "0" || s.damaged && d.got != "0" && d.want != "0"
}
