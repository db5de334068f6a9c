package broker

import (
	"maps"
	"sync"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
)

// remadeHiddenFor is about how long Kafka takes to make a topic. One unknown answer would not do, since librdkafka
// sends two requests for one look at a topic, and reports the second answer.
const remadeHiddenFor = 50 * time.Millisecond

// remadeTopics are the deleted topics that this broker has just made again on first use. Metadata requests that allow
// creation do not see them yet.
type remadeTopics struct {
	mu     sync.Mutex
	madeAt map[metadata.UUID]time.Time
}

func (t *remadeTopics) hide(id metadata.UUID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.madeAt == nil {
		t.madeAt = map[metadata.UUID]time.Time{}
	}
	maps.DeleteFunc(t.madeAt, func(_ metadata.UUID, at time.Time) bool { return time.Since(at) >= remadeHiddenFor })
	t.madeAt[id] = time.Now()
}

func (t *remadeTopics) isHidden(id metadata.UUID) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	at, found := t.madeAt[id]
	return found && time.Since(at) < remadeHiddenFor
}
