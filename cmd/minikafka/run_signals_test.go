//go:build unix

package main

import (
	"bufio"
	"os/exec"
	"syscall"
	"testing"
)

// The test's own process group stands for the terminal's. Only the witness is signalled, as if the whole group were.
func TestASignalIsForwardedUnlessItWentToTheWholeGroup(t *testing.T) {
	s := newSandbox(t)
	child := exec.CommandContext(s.ctx, "sh", "-c",
		`trap 'echo USR1' USR1; trap 'echo TERM; exit' TERM; echo ready; while :; do sleep 0.05; done`)
	pipe, err := child.StdoutPipe()
	s.must(err)
	f, lines := newForwarder(child), bufio.NewScanner(pipe)
	defer f.close()
	s.must(child.Start())
	next := func(want string) {
		lines.Scan()
		s.has(lines.Text(), want)
	}
	next("ready")
	f.forward(syscall.SIGUSR1)
	next("USR1")
	s.must(f.witness.cmd.Process.Signal(syscall.SIGUSR1))
	f.forward(syscall.SIGUSR1)
	f.forward(syscall.SIGTERM)
	next("TERM")
	s.must(child.Wait())
}
