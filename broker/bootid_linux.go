package broker

import (
	"os"
	"strings"
)

// systemBootID changes whenever the machine starts. It is empty if unknown, which counts as changed.
func systemBootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}
