//go:build unix && !linux

package cluster

import "syscall"

// DieWithParent asks for nothing here: only Linux can kill a child when its parent ends.
func DieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
