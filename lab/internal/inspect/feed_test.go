package inspect

import (
	"log/slog"
	"strconv"
	"strings"
	"testing"
)

func TestAFeedKeepsTheNewestEventsInOrder(t *testing.T) {
	var f Feed
	logger := slog.New(f.Handler()).With("node", 2)
	for i := range FeedCapacity + 7 {
		logger.Info("event", "number", i)
		logger.Debug("detail")
	}
	events := f.Events()
	if len(events) != FeedCapacity {
		t.Fatalf("it has %d events", len(events))
	}
	for i, e := range events {
		if e.Fact("number") != strconv.Itoa(i+7) || e.Fact("node") != "2" || e.Warning {
			t.Fatalf("event %d is %+v", i, e)
		}
	}
}

func TestALongValueIsCut(t *testing.T) {
	var f Feed
	slog.New(f.Handler()).Warn("refused", "group", strings.Repeat("€", 10_000))
	if e := f.Events()[0]; !e.Warning || !strings.HasSuffix(e.Fact("group"), "€…") || len(e.Fact("group")) > 1100 {
		t.Errorf("got %+v", e)
	}
}

func TestTheRoutineOfInternalTopicsPushesNothingElseOut(t *testing.T) {
	var f Feed
	logger := slog.New(f.Handler())
	logger.Info("fenced broker 1")
	for range 2 * FeedCapacity {
		logger.Info("truncating", "partition", "__consumer_offsets-7")
	}
	if events := f.Events(); len(events) != FeedCapacity+1 || events[0].Message != "fenced broker 1" {
		t.Errorf("it has %d events, from %v on", len(events), events[0])
	}
}

func TestOnlyAttributesSayWhatAnEventIsAbout(t *testing.T) {
	var f Feed
	logger := slog.New(f.Handler())
	logger.Info("__consumer_offsets-7 is a word here", "partition", "my-orders-12")
	logger.Info("and 30 more", "routine", true)
	logger.Warn("lost", "partition", "__consumer_offsets-7")
	for _, e := range f.Events() {
		if e.IsRoutine() != (e.Message == "and 30 more") {
			t.Errorf("%v is routine: %v", e, e.IsRoutine())
		}
	}
	if topic, index := f.Events()[0].Partition(); topic != "my-orders" || index != "12" {
		t.Errorf("got partition %q of %q", index, topic)
	}
}
