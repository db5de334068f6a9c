package network

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

func briefPair(t *testing.T) (a, b net.Conn) {
	a, b = connect(t, OS{}, OS{}, "127.0.0.1:0")
	return withBriefCalls(a), withBriefCalls(b)
}

func TestBriefCallsCarryMoreThanASocketHoldsAndThenTheEnd(t *testing.T) {
	sender, reader := briefPair(t)
	sent, failure := make([]byte, 16<<20), make(chan error)
	must(rand.Read(sent))
	go func() {
		_, err := sender.Write(sent)
		failure <- errors.Join(err, sender.Close())
	}()
	got, err := io.ReadAll(reader)
	if err = errors.Join(err, <-failure); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("got %d of %d bytes: %v", len(got), len(sent), err)
	}
}

func TestBriefCallsFailAsASocketsDo(t *testing.T) {
	a, b := briefPair(t)
	expect := func(op string, cause, err error) {
		t.Helper()
		if failed, _ := errors.AsType[*net.OpError](err); failed == nil || failed.Op != op ||
			cause != nil && !errors.Is(err, cause) {
			t.Errorf("got %v, want a failed %s: %v", err, op, cause)
		}
	}
	must(0, a.SetReadDeadline(time.Now().Add(time.Millisecond)))
	_, err := a.Read(make([]byte, 1))
	expect("read", os.ErrDeadlineExceeded, err)

	must(0, a.Close())
	_, err = a.Read(make([]byte, 1))
	expect("read", net.ErrClosed, err)

	for err = nil; err == nil; { // The first write to a closed peer still succeeds.
		_, err = b.Write([]byte("anyone there?"))
	}
	expect("write", nil, err)
}
