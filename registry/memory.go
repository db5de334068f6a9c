package registry

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"sync"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
)

// MemoryLog is a Log for a registry in which schemas are only tried out. The zero value is empty.
type MemoryLog struct {
	mu      sync.Mutex
	records []api.Record
}

func (m *MemoryLog) all() []api.Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.records
}

// End implements Log.
func (m *MemoryLog) End(context.Context) (metadata.UUID, int64, error) {
	return metadata.UUID{}, int64(len(m.all())), nil
}

// Read implements Log.
func (m *MemoryLog) Read(_ context.Context, from int64) iter.Seq2[api.Record, error] {
	return func(yield func(api.Record, error) bool) {
		for _, r := range m.all()[from:] {
			if !yield(r, nil) {
				return
			}
		}
	}
}

// Append implements Log.
func (m *MemoryLog) Append(_ context.Context, _ metadata.UUID, end int64, records []api.Record) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if end != int64(len(m.records)) {
		return errors.New("another writer came first")
	}
	for _, r := range records {
		r.Offset = int64(len(m.records))
		m.records = append(m.records, r)
	}
	return nil
}

// Draft is a registry in memory, in which changes are made before a real one gets their records.
type Draft struct {
	*Registry
	log   *MemoryLog
	given int
}

// NewDraft begins with some records of a registry's topic.
func NewDraft(records []api.Record, level string, logger *slog.Logger) *Draft {
	log := &MemoryLog{}
	_ = log.Append(context.Background(), metadata.UUID{}, 0, records) // It has no other writer.
	return &Draft{New(log, level, logger), log, len(records)}
}

// Added returns the records of the changes that were made to the draft.
func (d *Draft) Added() []api.Record { return d.log.all()[d.given:] }

// Draft begins with the registry's state. If the log is away, it has the last state that is known, and an error too.
func (r *Registry) Draft(ctx context.Context) (*Draft, error) {
	behind := r.catchUp(ctx)
	r.mu.RLock()
	defer r.mu.RUnlock()
	var records []api.Record
	if s := r.at.state; s != nil {
		for _, versions := range s.subjects {
			for _, v := range versions {
				records = append(records, schemaRecord(v.Schema))
			}
		}
		for scope, c := range s.configs {
			records = append(records, noteRecord(configKey, scope, note{Config: c}))
		}
		for scope, mode := range s.modes {
			records = append(records, noteRecord(modeKey, scope, note{Mode: mode}))
		}
		for context, id := range s.highestID {
			records = append(records, noteRecord(noopKey, ":"+context+":", note{HighestID: id}))
		}
	}
	return NewDraft(records, r.level, r.logger), behind
}

// HoldWrites makes every change wait until release is called, so that a draft's ids stay free.
func (r *Registry) HoldWrites(ctx context.Context) (release func(), _ error) {
	if err := r.writing.LockContext(ctx); err != nil {
		return nil, err
	}
	return r.writing.Unlock, nil
}
