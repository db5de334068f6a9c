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
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go copyToFile(conn)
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
			peers[i].replay(frame(0), roundBytes/streams/mib, 1, skip)
		}))
	}
	b.report(figureProduce, slices.Max(produced))
	b.report(figureFetch, slices.Max(fetched))
	b.report(figureSmall, slices.Max(sample(*rounds, func() float64 {
		return smallPeers * smallCount / together(smallPeers, func(int) {
			p := dial(addr)
			defer p.Close()
			p.replay(frame(220), smallCount, 1, skip)
		})
	})))
	p, record := dial(addr), frame(220)
	defer p.Close()
	median, tail := bestLatency(func() float64 {
		began := time.Now()
		p.replay(record, 1, 1, skip)
		return float64(time.Since(began).Nanoseconds()) / 1000
	})
	b.report(figureMedian, median)
	b.report(figureTail, tail)
}

// copyToFile appends each frame to a file. An empty frame asks for the file's next MiB back.
func copyToFile(conn net.Conn) {
	defer conn.Close()
	file := must(os.CreateTemp("", "bench-"))
	defer file.Close()
	reader := must(os.Open(file.Name()))
	defer reader.Close()
	check(os.Remove(file.Name()))
	p := newPeer(conn)
	for _, err := p.in.Peek(4); err == nil; _, err = p.in.Peek(4) {
		if frame := p.read(); len(frame) > 4 {
			must(file.Write(frame))
			must(conn.Write(make([]byte, 4)))
			continue
		}
		must(conn.Write(binary.BigEndian.AppendUint32(nil, mib)))
		must(io.CopyN(conn, reader, mib))
	}
}
