package httpapi

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/minikafka/minikafka/api"
)

// followerTimeout is how long a follower of the trace may leave it unread.
const followerTimeout = 10 * time.Minute

type traceQuery struct {
	api.TraceFilter
	// Record every request, and answer without end, in application/x-ndjson, with one Request on each line.
	Follow bool `query:"follow"`
}

func serveTrace(r request) error {
	query, err := readQuery[traceQuery](r)
	if err != nil {
		return err
	}
	if query.Follow {
		return followTrace(r, query.TraceFilter)
	}
	trace, err := r.Inspector.Trace(r.ctx, query.TraceFilter)
	if err == nil {
		write(r.w, http.StatusOK, trace)
	}
	return err
}

// followTrace sends a request on each line. Once the headers have arrived, every request is being recorded.
func followTrace(r request, filter api.TraceFilter) error {
	requests, err := r.Inspector.FollowTrace(r.ctx, filter)
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "application/x-ndjson")
	control := http.NewResponseController(r.w)
	lines := json.NewEncoder(r.w)
	_ = control.Flush() // If the reader has gone, the request's context ends the loop.
	for traced := range requests {
		_ = control.SetWriteDeadline(time.Now().Add(followerTimeout))
		if lines.Encode(traced) != nil || control.Flush() != nil {
			break
		}
	}
	return nil
}
