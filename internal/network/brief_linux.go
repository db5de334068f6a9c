//go:build !race

package network

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// briefConn reads and writes without telling Go's scheduler. Go treats every system call as one that may block, and
// wakes a second thread to watch it. On an idle node that costs more than the call, and a socket's calls never block:
// they fail with EAGAIN, and the wait is then left to Go as usual.
//
// The race detector learns the order of events from the calls that this replaces, so its builds do without.
type briefConn struct {
	*net.TCPConn
	raw     syscall.RawConn
	in, out transfer
}

// transfer is the call in progress in one direction.
type transfer struct {
	mu      sync.Mutex
	data    []byte
	done    int
	failure unix.Errno
	attempt func(fd uintptr) (finished bool) // Made once, so that a call allocates nothing.
}

func withBriefCalls(conn net.Conn) net.Conn {
	socket, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return conn
	}
	c := &briefConn{TCPConn: socket, raw: raw}
	c.in.attempt = func(fd uintptr) bool {
		c.in.call(unix.SYS_RECVFROM, fd)
		return c.in.failure != unix.EAGAIN
	}
	c.out.attempt = func(fd uintptr) bool {
		for c.out.call(unix.SYS_SENDTO, fd); c.out.failure == 0 && c.out.done < len(c.out.data); {
			c.out.call(unix.SYS_SENDTO, fd)
		}
		return c.out.failure != unix.EAGAIN
	}
	return c
}

func (t *transfer) call(number, fd uintptr) {
	rest := t.data[t.done:]
	n, _, failure := unix.RawSyscall6(number, fd, uintptr(unsafe.Pointer(&rest[0])), uintptr(len(rest)),
		unix.MSG_NOSIGNAL, 0, 0)
	if t.failure = failure; failure == 0 {
		t.done += int(n)
	}
}

func (c *briefConn) Read(p []byte) (int, error) {
	n, err := c.move("read", &c.in, c.raw.Read, p)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (c *briefConn) Write(p []byte) (int, error) { return c.move("write", &c.out, c.raw.Write, p) }

// move has await repeat the transfer's attempt until it is finished. Its errors are those of a net.TCPConn.
func (c *briefConn) move(op string, t *transfer, await func(func(uintptr) bool) error, p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data, t.done = p, 0
	err := await(t.attempt)
	t.data = nil
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		failed.Op = op
	} else if err == nil && t.failure != 0 {
		err = &net.OpError{
			Op: op, Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: os.NewSyscallError(op, t.failure),
		}
	}
	return t.done, err
}
