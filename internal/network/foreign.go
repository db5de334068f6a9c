package network

import (
	"bytes"
	"errors"
	"slices"
)

// What a connection can turn out to speak in place of Kafka's protocol.
var (
	ErrSpeaksTLS  = errors.New("the client speaks TLS, and this listener does not")
	ErrSpeaksHTTP = errors.New("the client speaks HTTP, and this port is for Kafka's protocol")
)

// ForeignProtocol recognises the first four bytes of TLS or HTTP. For any others it returns nil.
func ForeignProtocol(head [4]byte) error {
	const handshake, majorVersion = 0x16, 3
	methods := []string{"GET ", "HEAD", "POST", "PUT ", "PATC", "DELE", "OPTI", "CONN", "PRI "}
	switch {
	case bytes.HasPrefix(head[:], []byte{handshake, majorVersion}):
		return ErrSpeaksTLS
	case slices.Contains(methods, string(head[:])):
		return ErrSpeaksHTTP
	}
	return nil
}
