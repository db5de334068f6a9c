package main

import (
	"os"
	"os/exec"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

func forwardedSignals() []os.Signal { return []os.Signal{os.Interrupt} }

type forwarder struct{ child *exec.Cmd }

func newForwarder(child *exec.Cmd) *forwarder { return &forwarder{child} }

// forward leaves out Ctrl-C, which the console sends to every process that is attached to it.
func (f *forwarder) forward(s os.Signal) {
	if s != os.Interrupt {
		_ = f.child.Process.Kill() // It may have just ended.
	}
}

func (f *forwarder) close() {}

func statusOf(state *os.ProcessState) console.ExitError { return console.ExitError(state.ExitCode()) }
