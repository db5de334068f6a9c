package network

import "golang.org/x/sys/windows"

// What the operating system says when nothing listens on a port, and when something does.
const (
	ErrRefused = windows.WSAECONNREFUSED
	ErrInUse   = windows.WSAEADDRINUSE
)
