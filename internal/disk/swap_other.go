//go:build !linux

package disk

func swapFiles(string, string) bool { return false }
