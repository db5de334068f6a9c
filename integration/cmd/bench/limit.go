//go:build unix

package main

import (
	"encoding/binary"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"time"
)

// copierVariable makes this program the server alone, on the socket that it inherits.
const copierVariable = "BENCH_COPIER"

// The server goes by a frame's size alone. It appends any frame of another size to its connection's file.
const (
	askForMiB   = 0   // Send back the file's next MiB.
	askForNext  = 1   // Wait for a passedOn frame from another connection, and send that back.
	passedOn    = 221 // Append it, and give it to whoever waits.
	recordBytes = 220
)

// limit measures a server that parses and checks nothing. It shares the client's process, so neither has to wake
// a thread of the other's.
func limit(b *broker) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go serveCopies(listener)
	measureCopies(b, listener.Addr().String())
}

// copier measures the same server in a process of its own, as any broker is.
func copier(b *broker) {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	defer listener.Close()
	socket := must(listener.File())
	defer socket.Close()
	server := exec.Command(must(os.Executable()))
	server.Env, server.ExtraFiles = append(os.Environ(), copierVariable+"=1"), []*os.File{socket}
	check(server.Start())
	defer func() {
		check(server.Process.Kill())
		_ = server.Wait() // It reports the kill.
	}()
	measureCopies(b, listener.Addr().String())
}

func serveCopies(listener net.Listener) {
	next := make(chan []byte, 1)
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go copyToFile(conn, next)
	}
}

// measureCopies repeats the data workloads against serveCopies.
func measureCopies(b *broker, addr string) {
	skip := func(p *peer) { p.read() }
	frame := func(size int) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(size)), make([]byte, size)...)
	}
	var produced, fetched []float64
	for range *rounds {
		peers := []*peer{dial(addr), dial(addr)}
		produced = append(produced, roundBytes/mib/together(streams, func(i int) {
			peers[i].replay(frame(16<<10), roundBytes/streams/(16<<10), 5, skip)
		}))
		fetched = append(fetched, roundBytes/mib/together(streams, func(i int) {
			defer peers[i].Close()
			peers[i].replay(frame(askForMiB), roundBytes/streams/mib, 1, skip)
		}))
	}
	b.report(figureProduce, slices.Max(produced))
	b.report(figureFetch, slices.Max(fetched))
	b.report(figureSmall, slices.Max(sample(*rounds, func() float64 {
		return smallPeers * smallCount / together(smallPeers, func(int) {
			p := dial(addr)
			defer p.Close()
			p.replay(frame(recordBytes), smallCount, 1, skip)
		})
	})))
	producer, consumer, record, wait := dial(addr), dial(addr), frame(passedOn), frame(askForNext)
	defer producer.Close()
	defer consumer.Close()
	median, tail := bestLatency(func() float64 {
		must(consumer.Write(wait))
		began := time.Now()
		must(producer.Write(record))
		consumer.read()
		took := time.Since(began)
		producer.read()
		return float64(took.Nanoseconds()) / 1000
	})
	b.report(figureMedian, median)
	b.report(figureTail, tail)
}

func copyToFile(conn net.Conn, next chan []byte) {
	defer conn.Close()
	file := must(os.CreateTemp("", "bench-"))
	defer file.Close()
	reader := must(os.Open(file.Name()))
	defer reader.Close()
	check(os.Remove(file.Name()))
	p := newPeer(conn)
	for _, err := p.in.Peek(4); err == nil; _, err = p.in.Peek(4) {
		switch frame := p.read(); len(frame) - 4 {
		case askForMiB:
			must(conn.Write(binary.BigEndian.AppendUint32(nil, mib)))
			must(io.CopyN(conn, reader, mib))
		case askForNext:
			must(conn.Write(<-next))
		default:
			if must(file.Write(frame)) == 4+passedOn {
				next <- slices.Clone(frame)
			}
			must(conn.Write(make([]byte, 4)))
		}
	}
}
