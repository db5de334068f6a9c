package broker

import (
	"container/list"
	"errors"
	"sync"
)

// maxUnsentBytes bounds the large replies that wait for their clients to read. Smaller ones, and so the chunks of a
// Fetch reply, are bounded by the number of connections.
const maxUnsentBytes = 16 << 20

var errUnread = errors.New("it did not read its reply, and newer replies needed the memory")

// unsent is the large replies being written, oldest first. A reply's size is known only once it has been built, so
// none can wait for room. The client that has had longest to read makes way.
type unsent struct {
	mu      sync.Mutex
	replies list.List
	bytes   int
}

type unsentReply struct {
	bytes  int
	hangUp func(error)
}

// add counts a reply until the returned function is called. The newest always stays, whatever its size.
func (u *unsent) add(bytes int, hangUp func(error)) (sent func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for u.bytes += bytes; u.bytes > maxUnsentBytes && u.replies.Len() > 0; {
		oldest := u.replies.Remove(u.replies.Front()).(*unsentReply)
		u.bytes, oldest.bytes = u.bytes-oldest.bytes, 0
		oldest.hangUp(errUnread)
	}
	reply := &unsentReply{bytes, hangUp}
	place := u.replies.PushBack(reply)
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.replies.Remove(place)
		u.bytes -= reply.bytes
	}
}
