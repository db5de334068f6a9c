//go:build !linux

package network

import "net"

// heldPort is never made here. On macOS, a socket that is bound and does not listen would leave clients waiting,
// where a stopped broker must refuse them.
type heldPort struct{}

func holdPort(*net.TCPListener) (*heldPort, bool) { return nil, false }

func (*heldPort) share()   {}
func (*heldPort) release() {}
