//go:build !windows

package network

import "syscall"

// What the operating system says when nothing listens on a port, and when something does.
const (
	ErrRefused = syscall.ECONNREFUSED
	ErrInUse   = syscall.EADDRINUSE
)
