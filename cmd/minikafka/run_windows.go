package main

import "os"

var forwardedSignals = []os.Signal{os.Interrupt}

// forward leaves out Ctrl-C, which the console sends to every process that is attached to it.
func forward(s os.Signal, child *os.Process) {
	if s != os.Interrupt {
		_ = child.Kill() // It may have just ended.
	}
}

func statusOf(state *os.ProcessState) exitError { return exitError(state.ExitCode()) }
