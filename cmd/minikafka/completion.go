package main

import (
	"github.com/alecthomas/kong"
	kongcompletion "github.com/jotaen/kong-completion"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Run prints the lines that make a shell ask this program for completions.
func (c *completionCommand) Run(line *kong.Context) error {
	return (&kongcompletion.Completion{Shell: c.Shell, Code: true}).Run(line)
}

// complete answers a shell that asks what could follow in $COMP_LINE, and exits.
func complete() { kongcompletion.Register(newParser()) }
