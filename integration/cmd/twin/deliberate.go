//go:build unix

package main

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

var (
	tinyFetch  = regexp.MustCompile(`MaxBytes=[01] `)
	redelivery = regexp.MustCompile(`#[2-9],`)
)

// deliberate picks the differences that docs/reference/differences.md gives a reason for.
func (d difference) deliberate(api kmsg.Key, asked, answer fields, s *side) bool {
	if strings.HasSuffix(d.path, "ErrorCode") {
		return d.isDeliberateError(api, asked, s)
	}
	switch {
	case api == kmsg.ListOffsets && strings.Contains(asked.String(), "Timestamp=-3"):
		return s.trimmed
	case d.path == abortedFirst:
		return d.got == absent
	case strings.Contains(d.path, ".AbortedTransactions["):
		return d.got == absent && tinyFetch.MatchString(asked.String())
	case strings.HasSuffix(d.path, ".AcquiredRecords"):
		return redelivery.MatchString(d.got) && strings.HasPrefix(d.want, d.got)
	case strings.HasSuffix(d.path, ".LastStableOffset"):
		return s.trimmed && d.isAboveKafkas() && d.got == answer[strings.Replace(d.path, "LastStable", "LogStart", 1)]
	}
	return false
}

func (d difference) isDeliberateError(api kmsg.Key, asked fields, s *side) bool {
	switch {
	case api == kmsg.ShareAcknowledge: // The second is a NullPointerException.
		return d.got == "INVALID_REQUEST" && d.want == "INVALID_RECORD_STATE" || d.want == "UNKNOWN_SERVER_ERROR"
	case api == kmsg.InitProducerID:
		return (d.got == "PRODUCER_FENCED" || d.got == "INVALID_PRODUCER_EPOCH") && d.want == "0"
	case d.got == "MESSAGE_TOO_LARGE" && d.want == "0", d.got == "0" && d.want == "MESSAGE_TOO_LARGE":
		return s.reencodes
	case d.got == "0" && d.want == "UNKNOWN_SERVER_ERROR":
		return s.reencodes && strings.Contains(asked.String(), "/-1,sequence:")
	}
	return s.damaged && d.got != "0" && d.want != "0"
}

func (d difference) isAboveKafkas() bool {
	ours, _ := strconv.Atoi(d.got)
	kafkas, err := strconv.Atoi(d.want)
	return err == nil && ours > kafkas
}
