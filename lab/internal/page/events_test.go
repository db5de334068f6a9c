package page

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

func TestEventsOfADeletedTopicGoEvenIfItsNameIsBack(t *testing.T) {
	var f inspect.Feed
	logger := slog.New(f.Handler())
	logger.Info("old", "partition", "orders-0")
	logger.Info("gone", "partition", "users-0")
	logger.Info("made orders", "topic", "orders", "change", "created")
	logger.Info("orders-0 is new", "partition", "orders-0")
	logger.Info("rolled", "partition", "orders-0")
	var got string
	for _, e := range ofExistingTopics(f.Events(), &metadata.Image{Topics: map[string]*metadata.Topic{"orders": {}}}) {
		shown := eventOf(e)
		got += fmt.Sprintf("%s %q %v; ", shown.Message, shown.Link, shown.Facts)
	}
	if want := `rolled "/topics/orders/0" []; orders-0 is new "" []; made orders "" []; `; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
