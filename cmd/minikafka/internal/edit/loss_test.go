package edit

import (
	"strings"
	"testing"
	"time"
)

func TestALossIsNamedOnlyWhereKeptRecordsWouldGo(t *testing.T) {
	type settings = map[string]string
	young, old := holding{time.Second, 1000}, holding{2 * time.Hour, 1000}
	hour, compact := settings{"retention.ms": "3600000"}, settings{"cleanup.policy": "compact"}
	for _, c := range []struct {
		from, to settings
		held     holding
		want     string
	}{
		{nil, hour, old, "older than 1h"},
		{nil, hour, young, ""},
		{hour, hour, old, ""},
		{hour, settings{"retention.ms": "-1"}, old, ""},
		{nil, settings{"retention.ms": "60000"}, young, "older than 1m"},
		{nil, settings{"retention.ms": "1"}, holding{}, ""},
		{nil, settings{"retention.bytes": "999"}, young, "over 999 bytes"},
		{nil, settings{"retention.bytes": "1000"}, young, ""},
		{nil, compact, young, "compaction"},
		{compact, settings{"cleanup.policy": "compact", "retention.ms": "1"}, old, ""},
		{compact, hour, old, "older than 1h"},
		{settings{"retention.ms": "3600000", "minikafka.hold": "true"}, hour, old, "older than 1h"},
		{settings{"retention.ms": "3600000", "minikafka.hold": "true"}, hour, young, ""},
		{settings{"cleanup.policy": "compact", "minikafka.hold": "true"}, compact, young, "compaction"},
		{nil, settings{"cleanup.policy": "compact,delete", "retention.ms": "1", "minikafka.hold": "true"}, old, ""},
	} {
		got := loss(Policy{}.under(c.from), Policy{}.under(c.to), c.held)
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
