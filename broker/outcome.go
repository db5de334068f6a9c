package broker

import (
	"net"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// outcome is what became of a request, and what the connection is to do about it.
type outcome struct {
	// At most one of these two is set. A Fetch has a reply of its own kind, since its records stay in their files.
	reply   kmsg.Response
	fetched *fetchReply

	// pending are writes that wait for the ISR. The reply is not final before they end, but the next request may begin.
	pending *pendingWrites
	// withheld keeps the reply from being sent: the producer wants none (acks=0), or a fault drops it.
	withheld bool

	// hangUp ends the connection, once this reply and those before it have left.
	hangUp error
	// successor takes over the socket at that same point.
	successor func(net.Conn)
}

func replyWith(resp kmsg.Response) outcome { return outcome{reply: resp} }

func hangUp(cause error) outcome { return outcome{hangUp: cause} }
