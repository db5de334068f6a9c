package main

import "os"

var forwardedSignals = []os.Signal{os.Interrupt}

// forward has nothing to do: the console sends Ctrl-C to every process that is attached to it.
func forward(os.Signal, *os.Process) {}

func statusOf(state *os.ProcessState) exitError { return exitError(state.ExitCode()) }
