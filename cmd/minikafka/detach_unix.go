//go:build unix

package main

import "syscall"

// detached gives a process a session of its own, which neither Ctrl-C nor the terminal's end reaches.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
