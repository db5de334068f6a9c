package broker

const (
	// smallReplyEntries is how many partitions, settings or ACLs a reply may describe without waiting for a permit.
	smallReplyEntries = 1000
	// maxLargeReplies is how many larger replies are built at once. Building never waits, so more would only take memory.
	maxLargeReplies = 2
)

// replyPermit is a request's claim to build a large reply.
type replyPermit struct {
	entries int
	held    chan struct{} // The door's permits, once the request has one of them.
}

// willDescribe is called before a reply gains entries. Once it has been, the handler must not wait for anything.
// A request of twenty bytes can ask for every partition, and any number of clients can send it at once.
// The broker's own requests do not wait.
func (r *request) willDescribe(entries int) {
	p := &r.permit
	p.entries += entries
	if p.entries > smallReplyEntries && p.held == nil && !r.caller.isSelf() {
		p.held = r.door.permits
		p.held <- struct{}{}
	}
}

// release is called when the reply has been encoded, and before it is written.
func (p *replyPermit) release() {
	if p.held != nil {
		<-p.held
		p.held = nil
	}
}
