// Package registry is a schema registry with the rules of Confluent's, over one partition of a log.
//
//   - The log is the only truth. Every request first reads what is new there, so nothing runs between requests.
//   - A change is decided on the state at one offset, and is appended only if the log still ends at that offset. So
//     registries in several processes agree without electing a leader, and no id is given twice.
//   - A change is one batch, and is answered once that is committed.
package registry

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
)

const (
	// storeTimeout is how long a request waits for the log. It outlasts a failover.
	storeTimeout = 20 * time.Second
	// staleTimeout is how long a read waits to hear where the log ends, before it answers from what it has.
	staleTimeout = time.Second
)

// Log is the partition that holds the registry's records.
type Log interface {
	// End gives what tells this log from its namesakes, and the offset after its last committed record. Both are zero
	// if there is no log yet.
	End(ctx context.Context) (logID metadata.UUID, end int64, _ error)
	// Read yields the committed records from an offset on.
	Read(ctx context.Context, from int64) iter.Seq2[api.Record, error]
	// Append commits the records as one batch, or fails if the log is another or ends elsewhere. It creates the log.
	Append(ctx context.Context, logID metadata.UUID, end int64, records []api.Record) error
}

// Registry is safe for concurrent use.
type Registry struct {
	log    Log
	level  string
	logger *slog.Logger

	reading, writing clock.Mutex

	mu sync.RWMutex
	at position // Its state is nil until the log has been read once.
}

// position is the state after the records before an offset.
type position struct {
	state *State
	logID metadata.UUID
	next  int64
}

// New reads nothing yet, and needs no closing. The level of compatibility holds until a config in the log gives
// another, and is BACKWARD if it is empty.
func New(log Log, level string, logger *slog.Logger) *Registry {
	return &Registry{log: log, level: level, logger: logger, reading: clock.NewMutex(), writing: clock.NewMutex()}
}

func (r *Registry) look(read func()) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	read()
}

// View calls look with the present state, which it must not keep. While the log is away, the last state serves; but
// that something is missing from it proves nothing, so such an answer waits for the log.
func View[T any](ctx context.Context, r *Registry, look func(*State) (T, error)) (answer T, err error) {
	failure := retry(ctx, func(ctx context.Context) error {
		behind := r.catchUp(ctx)
		r.mu.RLock()
		defer r.mu.RUnlock()
		if r.at.state != nil {
			if answer, err = look(r.at.state); !errors.Is(err, refusal.ErrNotFound) {
				return nil
			}
		}
		return behind
	})
	if failure != nil {
		return answer, failure
	}
	return answer, err
}

// Change commits the records that decide returns. If another writer comes first, decide is called again.
func Change[T any](ctx context.Context, r *Registry, decide func(*State) (T, []api.Record, error),
) (answer T, err error) {
	wrote := false
	failure := retry(ctx, func(ctx context.Context) error {
		if err := r.writing.LockContext(ctx); err != nil {
			return err
		}
		defer r.writing.Unlock()
		if err := r.catchUp(ctx); err != nil {
			return err
		}
		var records []api.Record
		var at position
		r.look(func() {
			at = r.at
			answer, records, err = decide(at.state)
		})
		wrote = err == nil && len(records) > 0
		if !wrote {
			return nil
		}
		return r.log.Append(ctx, at.logID, at.next, records)
	})
	if failure != nil {
		return answer, failure
	}
	if wrote {
		_ = r.catchUp(ctx) // So that the change can be read even if the log goes away now.
	}
	return answer, err
}

// retry rides out a lost race and a change of leader.
func retry(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := attempt(ctx)
		if err == nil {
			return nil
		}
		if errors.Is(err, refusal.ErrInvalid) || !clock.Sleep(ctx, rand.N(pause)) {
			return StoreFailed.Errorf("the registry cannot use its topic %s: %s", Topic, err.Error())
		}
	}
}

// catchUp applies what is new in the log. It begins again if the log was replaced, as by a reset or a snapshot.
func (r *Registry) catchUp(ctx context.Context) error {
	isCurrent := func() (at position, logID metadata.UUID, end int64, current bool, err error) {
		ctx, cancel := context.WithTimeout(ctx, staleTimeout)
		defer cancel()
		r.look(func() { at = r.at })
		logID, end, err = r.log.End(ctx)
		return at, logID, end, at.state != nil && at.logID == logID && at.next == end, err
	}
	if _, _, _, current, err := isCurrent(); current || err != nil {
		return err
	}
	if err := r.reading.LockContext(ctx); err != nil {
		return err
	}
	defer r.reading.Unlock()
	at, logID, end, current, err := isCurrent()
	if current || err != nil {
		return err
	}
	if at.state == nil || at.logID != logID || at.next > end {
		at = position{state: newState(r.level), logID: logID}
	}
	records, err := r.readUpTo(ctx, at, end)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, record := range records {
		if err := at.state.apply(record); err != nil {
			r.logger.Warn(fmt.Sprintf("the registry passes over offset %d of %s: %v", record.Offset, Topic, err))
		}
	}
	r.at = position{at.state, logID, end}
	return nil
}

func (r *Registry) readUpTo(ctx context.Context, at position, end int64) (records []api.Record, _ error) {
	if at.next == end {
		return nil, nil
	}
	for record, err := range r.log.Read(ctx, at.next) {
		if err != nil {
			return nil, err
		}
		if record.Offset < end {
			records = append(records, record)
		}
	}
	logID, _, err := r.log.End(ctx)
	if err == nil && logID != at.logID {
		err = errors.New("it was replaced during a read")
	}
	return records, err
}
