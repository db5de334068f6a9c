package broker

import "syscall"

// systemBootID changes whenever the machine starts. It is empty if unknown, which counts as changed.
func systemBootID() string {
	id, _ := syscall.Sysctl("kern.bootsessionuuid")
	return id
}
