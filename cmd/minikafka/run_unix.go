//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

// forwardedSignals leaves SIGHUP ignored under nohup, so that the command inherits that.
func forwardedSignals() []os.Signal {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

// forwarder passes on the signals that were sent to this process alone. One that went to its whole process group, as
// Ctrl-C does, has reached the child already, and a second one would abort the child's clean-up.
//
// Go does not tell who sent a signal. So an idle process stands in the same group, and dies of those sent to the group.
type forwarder struct {
	child   *exec.Cmd
	witness witness
}

func newForwarder(child *exec.Cmd) *forwarder { return &forwarder{child, startWitness()} }

func (f *forwarder) forward(s os.Signal) {
	old := f.witness
	f.witness = startWitness()
	group, err := unix.Getpgid(f.child.Process.Pid)
	if toGroup := old.end() == s; !toGroup || err != nil || group != unix.Getpgrp() {
		_ = f.child.Process.Signal(s) // It may have just ended.
	}
}

func (f *forwarder) close() { f.witness.end() }

// witness is a process that ends with its input, and so with this one. Where none can start, it is the zero value.
type witness struct {
	cmd   *exec.Cmd
	input io.Closer
}

func startWitness() witness {
	cmd := exec.Command("/bin/sh", "-c", "ulimit -c 0; exec cat") //nolint:noctx // It ends with its input.
	cmd.Env = []string{}
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return witness{}
	}
	return witness{cmd, input}
}

// end returns the signal that killed the witness, or nil.
func (w witness) end() os.Signal {
	if w.cmd == nil {
		return nil
	}
	_ = w.input.Close()
	_ = w.cmd.Wait() // The state below tells how it ended.
	if status, ok := w.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return status.Signal()
	}
	return nil
}

// statusOf counts a death by signal as a shell does.
func statusOf(state *os.ProcessState) console.ExitError {
	const signalled = 128
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return console.ExitError(signalled + wait.Signal())
	}
	return console.ExitError(state.ExitCode())
}
