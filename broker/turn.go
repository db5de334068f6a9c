package broker

const (
	// smallReplyEntries is how many partitions, settings or ACLs a reply may describe without waiting for a turn.
	smallReplyEntries = 1000
	// replyTurns is how many larger replies are built at once. Building never waits, so more would only take memory.
	replyTurns = 2
)

// turn is a connection's claim to build a large reply.
type turn struct {
	turns   chan struct{} // The server's. Nil for the broker's own requests, which do not wait.
	entries int
}

// willDescribe is called before a reply gains entries. Once it has been, the handler must not wait for anything.
// A request of twenty bytes can ask for every partition, and any number of clients can send it at once.
func (r *request) willDescribe(entries int) {
	t := &r.conn.turn
	if t.turns == nil || t.entries > smallReplyEntries {
		return
	}
	if t.entries += entries; t.entries > smallReplyEntries {
		t.turns <- struct{}{}
	}
}

// end is called when the reply has been encoded, and before it is written.
func (t *turn) end() {
	if t.entries > smallReplyEntries {
		<-t.turns
	}
	t.entries = 0
}
