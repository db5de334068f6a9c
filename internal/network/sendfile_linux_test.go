package network_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/minikafka/minikafka/internal/network"
)

func TestSendFileToAReaderThatLeftFailsAsAWriteDoes(t *testing.T) {
	const size = 64 << 20 // More than any socket holds.
	file := must(os.Create(filepath.Join(t.TempDir(), "segment")))
	defer file.Close()
	reader, sender := connect(t, network.OS{}, network.OS{}, "127.0.0.1:0")
	must(0, errors.Join(file.Truncate(size), reader.Close()))

	err := network.SendFile(sender, file.Fd(), 0, size)
	if _, ok := errors.AsType[*net.OpError](err); !ok {
		t.Errorf("got %v, which would be logged as the broker's trouble", err)
	}
}
