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
	askForFetch = 0   // Send back the next fetchBytes of a file that was handed over.
	askForNext  = 1   // Wait for a passedOn frame from another connection, and send that back.
	handOver    = 2   // Leave the file for another connection to fetch.
	passedOn    = 221 // Append it, and give it to whoever waits.
	recordBytes = 220
)

// fetchBytes are the whole batches that fit in a MiB, as a broker sends them. Replies of exactly a MiB can travel at
// half the speed, which would flatter the brokers.
const (
	batchBytes = 16 << 10
	fetchBytes = mib / (4 + batchBytes) * (4 + batchBytes)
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
	next, written := make(chan []byte, 1), make(chan *os.File, streams)
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go copyToFile(conn, next, written)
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
		produced = append(produced, roundBytes/mib/together(streams, func(int) {
			p := dial(addr)
			defer p.Close()
			p.replay(frame(batchBytes), roundBytes/streams/batchBytes, 5, skip)
			must(p.Write(frame(handOver)))
		}))
		const fetches = roundBytes / streams / fetchBytes
		fetched = append(fetched, float64(streams*fetches*fetchBytes)/mib/together(streams, func(int) {
			p := dial(addr) // A new connection, as the brokers get. One that has produced fetches more slowly.
			defer p.Close()
			p.replay(frame(askForFetch), fetches, 1, skip)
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

func copyToFile(conn net.Conn, next chan []byte, written chan *os.File) {
	defer conn.Close()
	file := must(os.CreateTemp("", "bench-"))
	check(os.Remove(file.Name()))
	var source *os.File
	defer func() { _, _ = file.Close(), source.Close() }() // Either may be nil.
	p := newPeer(conn)
	for _, err := p.in.Peek(4); err == nil; _, err = p.in.Peek(4) {
		switch frame := p.read(); len(frame) - 4 {
		case handOver:
			must(file.Seek(0, io.SeekStart))
			written <- file
			file = nil
		case askForFetch:
			if source == nil {
				source = <-written
			}
			must(conn.Write(binary.BigEndian.AppendUint32(nil, fetchBytes)))
			must(io.CopyN(conn, source, fetchBytes))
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
