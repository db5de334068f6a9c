//go:build !unix

package protocol

func allocatePages(size int) ([]byte, error) { return make([]byte, size), nil }

func freePages([]byte) {}
