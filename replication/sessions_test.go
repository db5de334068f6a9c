package replication

import (
	"context"
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
)

func TestWhenABrokerIsFencedAndUnfenced(t *testing.T) {
	const timeout = time.Second
	beat := func(epoch int64) func(*sessions) {
		return func(s *sessions) { s.heard(context.Background(), &request{Node: 2, BrokerEpoch: epoch}, false) }
	}
	wait := func(*sessions) { time.Sleep(timeout + time.Millisecond) }
	attach := func(s *sessions) { s.heard(context.Background(), &request{Node: 2, BrokerEpoch: 5}, true) }
	refuse := func(s *sessions) { s.markGone(2, 5) }
	for name, c := range map[string]struct {
		broker metadata.Broker
		events []func(*sessions)
		flip   bool
		why    string
	}{
		"a new voter gives it a session":    {},
		"it is heard":                       {events: []func(*sessions){wait, beat(5)}},
		"it falls silent":                   {events: []func(*sessions){beat(5), wait}, flip: true, why: "no heartbeat"},
		"only an earlier run is heard":      {events: []func(*sessions){wait, beat(4)}, flip: true, why: "no heartbeat"},
		"the voter itself was paused":       {events: []func(*sessions){beat(5), wait, (*sessions).resume}},
		"it shares the voter's process":     {events: []func(*sessions){attach, wait}},
		"its port refuses":                  {events: []func(*sessions){beat(5), refuse}, flip: true, why: "refuses"},
		"it is fenced and stays silent":     {broker: metadata.Broker{Fenced: true}},
		"it is fenced and heard again":      {broker: metadata.Broker{Fenced: true}, events: []func(*sessions){beat(5)}, flip: true},
		"it is heard after saying its last": {broker: metadata.Broker{Fenced: true, Stopped: true}, events: []func(*sessions){beat(5)}},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newSessions()
			for _, event := range c.events {
				event(s)
			}
			c.broker.ID, c.broker.Epoch = 2, 5
			if flip, why := s.fenceChange(&c.broker, timeout, time.Now()); flip != c.flip || !strings.Contains(why, c.why) {
				t.Errorf("%s: got %v because %q", name, flip, why)
			}
		})
	}
}

func TestANewControllerSuspectsOnlyBrokersWithNoConnection(t *testing.T) {
	s := newSessions()
	s.heard(t.Context(), &request{Node: 2, BrokerEpoch: 5}, false)
	s.heard(t.Context(), &request{Node: 3, BrokerEpoch: 4}, false) // An earlier run.
	for id := int32(2); id <= 4; id++ {
		s.suspectIfUnconnected(&metadata.Broker{ID: id, Epoch: 5})
	}
	if got, want := s.takeSuspects(), map[int32]int64{3: 5, 4: 5}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHeartbeatsFitIntoASession(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct{ interval, session, toController, toStandby time.Duration }{
		{200 * ms, 1000 * ms, 200 * ms, 400 * ms},
		{2000 * ms, 9000 * ms, 2000 * ms, 4000 * ms},
		{2000 * ms, 900 * ms, 300 * ms, 300 * ms},
	} {
		if got := [2]time.Duration{
			heartbeatPeriod(c.interval, c.session, false), heartbeatPeriod(c.interval, c.session, true),
		}; got != [2]time.Duration{c.toController, c.toStandby} {
			t.Errorf("%v: got %v", c, got)
		}
	}
}
