package network

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
)

func TestSendFileToAReaderThatLeftFailsAsAWriteDoes(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const size = 64 << 20 // More than any socket holds.
	file, err := os.Create(filepath.Join(t.TempDir(), "segment"))
	check(err)
	defer file.Close()
	check(file.Truncate(size))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer listener.Close()
	reader, err := net.Dial("tcp", listener.Addr().String())
	check(err)
	sender, err := listener.Accept()
	check(err)
	defer sender.Close()
	check(reader.Close())

	err = SendFile(sender, file.Fd(), 0, size)
	if _, ok := errors.AsType[*net.OpError](err); !ok {
		t.Errorf("got %v, which would be logged as the broker's trouble", err)
	}
}
