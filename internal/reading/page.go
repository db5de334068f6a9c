package reading

import (
	"context"
	"errors"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/bulk"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Page is Read for a caller that comes back with a cursor. It ends with the selection's Max, or when add has no room
// for a record. What could be read comes first, and an error only with a page that would be empty.
func (r *Reader) Page(ctx context.Context, atLeast int, add func(*api.Record) (hadRoom bool)) (bulk.Cursors, error) {
	var cursors bulk.Cursors
	count, more := 0, false
	err := r.Read(ctx, atLeast, func(record *api.Record) (taken, _ bool) {
		more = count > 0 && count == r.selection.Max || !add(record)
		if !more {
			count++
		}
		return !more, true
	})
	switch {
	case errors.Is(err, refusal.ErrTimeout):
		cursors.TimedOut = err.Error()
	case err != nil && count == 0:
		return cursors, err
	case err != nil:
		more = true
	}
	cursors.Resume = r.cursor.String()
	if more {
		cursors.Next = cursors.Resume
	}
	return cursors, nil
}

// BulkPage is a Page in the binary form. It uses the memory of a buffer.
func (r *Reader) BulkPage(ctx context.Context, atLeast int, buffer []byte) (bulk.Page, error) {
	records := bulk.PageMemory(buffer)
	cursors, err := r.Page(ctx, atLeast, func(record *api.Record) (hadRoom bool) {
		if len(records) >= bulk.PageBytes {
			return false
		}
		records = bulk.Append(records, record)
		return true
	})
	return bulk.Page{Cursors: cursors, Records: records}, err
}
