package broker

const (
	// smallReplyEntries is how many partitions, settings or ACLs a reply may describe without waiting for a turn.
	smallReplyEntries = 1000
	// replyTurns is how many larger replies are built at once. Building never waits, so more would only take memory.
	replyTurns = 2
)

// turn is a request's claim to build a large reply.
type turn struct {
	entries int
	held    chan struct{} // The door's turns, once the request has one of them.
}

// willDescribe is called before a reply gains entries. Once it has been, the handler must not wait for anything.
// A request of twenty bytes can ask for every partition, and any number of clients can send it at once.
// The broker's own requests do not wait.
func (r *request) willDescribe(entries int) {
	t := &r.turn
	if t.entries += entries; t.entries > smallReplyEntries && t.held == nil && !r.caller.isSelf() {
		t.held = r.door.turns
		t.held <- struct{}{}
	}
}

// end is called when the reply has been encoded, and before it is written.
func (t *turn) end() {
	if t.held != nil {
		<-t.held
		t.held = nil
	}
}
