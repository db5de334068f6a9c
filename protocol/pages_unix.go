//go:build unix

package protocol

import "syscall"

// allocatePages takes memory from outside Go's heap. It costs nothing until bytes arrive in it, and goes back at
// once. Inside the heap, a frame of 100 MiB would let as much garbage gather beside it.
func allocatePages(size int) ([]byte, error) {
	return syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
}

func freePages(pages []byte) { _ = syscall.Munmap(pages) } // It fails only for what Mmap did not return.
