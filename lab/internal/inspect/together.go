package inspect

import (
	"context"
	"sync"
)

type timedOutKey struct{}

// Together marks the context of reports that are shown as one. A broker that lets one of their questions time out is
// not waited for again.
func Together(ctx context.Context) context.Context {
	return context.WithValue(ctx, timedOutKey{}, new(sync.Map))
}

func noteTimeout(ctx context.Context, id int32) {
	if ids, ok := ctx.Value(timedOutKey{}).(*sync.Map); ok {
		ids.Store(id, true)
	}
}

func hasTimedOut(ctx context.Context, id int32) bool {
	ids, ok := ctx.Value(timedOutKey{}).(*sync.Map)
	if ok {
		_, ok = ids.Load(id)
	}
	return ok
}
