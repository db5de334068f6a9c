package network

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// SendFile has the kernel move part of a file to a socket. It returns errors.ErrUnsupported, having sent nothing,
// for a connection that is not a plain socket.
//
// The socket keeps references to the file's pages rather than copies, so the range must never be overwritten.
func SendFile(conn net.Conn, file uintptr, position int64, size int) error {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return errors.ErrUnsupported
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var failure error
	err = raw.Write(func(fd uintptr) (done bool) {
		for size > 0 && failure == nil {
			switch n, err := syscall.Sendfile(int(fd), int(file), &position, size); {
			case errors.Is(err, syscall.EAGAIN):
				return false
			case errors.Is(err, syscall.EINTR):
			case errors.Is(err, syscall.EPIPE), errors.Is(err, syscall.ECONNRESET): // The socket's doing, not the file's.
				failure = &net.OpError{Op: "sendfile", Net: "tcp", Addr: conn.RemoteAddr(), Err: err}
			case err != nil:
				failure = os.NewSyscallError("sendfile", err)
			case n == 0:
				failure = io.ErrUnexpectedEOF
			default:
				size -= n
			}
		}
		return true
	})
	return errors.Join(err, failure)
}
