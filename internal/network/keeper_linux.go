package network

import (
	"errors"
	"net"

	"golang.org/x/sys/unix"
)

// heldPort is a socket that is bound and does not listen, so the kernel refuses connections to its port.
type heldPort struct{ fd int }

// holdPort binds a second socket beside a listener, so that the port is never free, even for an instant.
// It fails if the listener is closed already, or if descriptors have run out.
func holdPort(l *net.TCPListener) (held *heldPort, ok bool) {
	raw, err := l.SyscallConn()
	if err != nil {
		return nil, false
	}
	err = raw.Control(func(fd uintptr) { held = bindBeside(int(fd)) })
	return held, err == nil && held != nil
}

func bindBeside(listener int) *heldPort {
	addr, err := unix.Getsockname(listener)
	if err != nil {
		return nil
	}
	family := unix.AF_INET6
	if _, v4 := addr.(*unix.SockaddrInet4); v4 {
		family = unix.AF_INET
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	held := &heldPort{fd}
	if errors.Join(
		setOption(listener, unix.SO_REUSEPORT, 1), setOption(fd, unix.SO_REUSEPORT, 1), setOption(fd, unix.SO_REUSEADDR, 1),
		unix.Bind(fd, addr),
		setOption(fd, unix.SO_REUSEPORT, 0), setOption(fd, unix.SO_REUSEADDR, 0), // From here on, it shares with nobody.
	) != nil {
		held.release()
		return nil
	}
	return held
}

func setOption(fd, option, value int) error {
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, option, value)
}

// share lets a listener bind the port. If that fails, so does the listener, and its error says more.
func (h *heldPort) share() { _ = setOption(h.fd, unix.SO_REUSEADDR, 1) }

func (h *heldPort) release() { _ = unix.Close(h.fd) }
