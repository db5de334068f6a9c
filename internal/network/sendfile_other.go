//go:build !linux

package network

import (
	"errors"
	"net"
)

// SendFile always returns errors.ErrUnsupported here, so the caller copies.
func SendFile(net.Conn, uintptr, int64, int) error { return errors.ErrUnsupported }
