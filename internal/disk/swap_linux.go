package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// swapFiles gives each of two files the other's name in one step, and reports whether it could.
func swapFiles(a, b string) bool {
	isFile := func(name string) bool {
		info, err := os.Lstat(name)
		return err == nil && info.Mode().IsRegular()
	}
	return a != b && isFile(b) && isFile(a) &&
		unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE) == nil
}
