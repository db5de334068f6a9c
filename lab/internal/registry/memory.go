package registry

import (
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/api"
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

// Copy returns a registry in memory with the same state, or with the last that is known if the log is away.
func (r *Registry) Copy(ctx context.Context) *Registry {
	_ = r.catchUp(ctx)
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
	}
	log := &MemoryLog{}
	_ = log.Append(ctx, metadata.UUID{}, 0, records) // It has no other writer.
	return New(log, r.logger)
}
