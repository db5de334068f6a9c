package broker

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
)

func TestALastingFailureToDialIsWarnedOfOnceAndListedUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		d := dialFailures{logger: slog.New(slog.NewTextHandler(&out, nil)), byAddr: map[string]*dialFailure{}}
		for second := range 10 {
			d.note("SSL", "b:1", errors.New("x509: expired"))
			if listed := strings.Contains(fmt.Sprint(d.lasting()), "x509: expired"); listed != (second >= 3) {
				t.Errorf("after %d s, the list is %q", second, d.lasting())
			}
			time.Sleep(time.Second)
		}
		d.note("SSL", "b:1", nil)
		if d.lasting() != nil || strings.Count(out.String(), "WARN") != 1 {
			t.Errorf("the list is %q, and the log:\n%s", d.lasting(), out.String())
		}
	})
}

func TestOnlyRunningBrokersWithAHostShareAnAddress(t *testing.T) {
	endpoints := []metadata.Endpoint{{Listener: "A", Host: "localhost", Port: 9092}, {Listener: "B", Port: 9093}}
	image := &metadata.Image{Brokers: map[int32]*metadata.Broker{
		1: {ID: 1, Endpoints: endpoints}, 2: {ID: 2, Endpoints: endpoints}, 3: {ID: 3, Endpoints: endpoints, Fenced: true},
	}}
	got := sharedAddresses(image, 2)
	if len(got) != 1 || !strings.HasPrefix(got[0], "brokers 1 and 2 both advertise A://localhost:9092") {
		t.Errorf("got %q", got)
	}
}
