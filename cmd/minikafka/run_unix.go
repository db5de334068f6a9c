//go:build unix

package main

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

var forwardedSignals = []os.Signal{
	syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2,
}

// forward leaves out a Ctrl-C that the terminal has sent to the child too. A second one would abort its clean-up.
func forward(s os.Signal, child *os.Process) {
	foreground, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	if s != syscall.SIGINT || err != nil || foreground != unix.Getpgrp() {
		_ = child.Signal(s) // It may have just ended.
	}
}

// statusOf counts a death by signal as a shell does.
func statusOf(state *os.ProcessState) exitError {
	const signalled = 128
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return exitError(signalled + wait.Signal())
	}
	return exitError(state.ExitCode())
}
